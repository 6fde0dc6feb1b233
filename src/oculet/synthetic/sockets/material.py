"""Read the morphable eye region of Wood et al. 2016: a left eye, here in head axes and mm from the eyeball's centre."""

import struct
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import csr_array

from oculet.errors import OculetError
from oculet.images import to_rgb
from oculet.sources.stills import read_image
from oculet.synthetic.heads.sheet import Array

FOLDER = "eye-region-model"
_TO_HEAD_AXES = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) * 1000
_TEXTURE_PX = 192
# Chunks of a 3DS file.
_PARENTS, _NAMED_OBJECT, _TEXTURE_PLACES = (0x4D4D, 0x3D3D, 0x4100), 0x4000, 0x4140


class EyeRegions:
    """The shape model, its subdivision, and its pictures of skin and eyeballs."""

    def __init__(self, material: Path | str) -> None:
        folder = Path(material) / FOLDER
        try:
            self.mean_mm: Array = np.loadtxt(folder / "mesh_mean.txt") @ _TO_HEAD_AXES
            modes = np.loadtxt(folder / "pca_components.txt") * np.loadtxt(folder / "transformed_std.txt")
            self.modes_mm: Array = modes.T.reshape(-1, *self.mean_mm.shape) @ _TO_HEAD_AXES
            triangles = np.loadtxt(folder / "new_tris_eye_region.txt", dtype=int).reshape(-1, 3)
            weights = np.loadtxt(folder / "new_v_weights_eye_region.txt", delimiter=",")
            sources = np.loadtxt(folder / "new_v_idxs_eye_region.txt", delimiter=",", dtype=int)
            places = dict(_chunks((folder / "eye_region.3ds").read_bytes()))[_TEXTURE_PLACES]
        except (OSError, ValueError, KeyError, struct.error) as error:
            raise OculetError(f"{material} has no complete {FOLDER}/: {error}") from error
        rows = np.arange(len(weights)).repeat(weights.shape[1])
        self._subdivision = csr_array((weights.ravel(), (rows, sources.ravel())))
        self._rim, self.triangles = _with_skirt(triangles, self._subdivision @ self.mean_mm)
        places_px = (self._subdivision @ np.frombuffer(places, "<f4", offset=2).reshape(-1, 2) - (0, 1)) * (1, -1)
        self.texture_px: Array = np.vstack([places_px, places_px[self._rim]]) * _TEXTURE_PX - 0.5
        # Each skin as it is looking ahead, and looking down with its crease pulled flat.
        self.skins = [
            (_skin(path), _skin(path.with_stem(f"{path.stem}_look_down")))
            for path in sorted(folder.glob("textures/*_color.jpg"))
        ]
        self.eyeballs = [_picture(path) for path in sorted(folder.glob("textures/eyeball_*.jpg"))]
        if not (self.skins and self.eyeballs):
            raise OculetError(f"{folder / 'textures'} lacks its skins or eyeballs")

    def refined(self, vertices_mm: Array) -> Array:
        """The vertices of `triangles`, from those of the shape model."""
        fine_mm = self._subdivision @ vertices_mm
        return np.vstack([fine_mm, fine_mm[self._rim] * (1.8, 1.8, 0.8) + (0, 0, 18)])


def _with_skirt(triangles: Array, vertices_mm: Array) -> tuple[Array, Array]:
    """The outer rim's vertices, and triangles that go on beyond it. A turned eye would show the eyeball's back."""
    edges = triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    lone = ~np.isin(edges @ (len(vertices_mm), 1), edges @ (1, len(vertices_mm)))
    start, end = edges[lone & (np.hypot(*vertices_mm[edges[:, 0], :2].T) > 20)].T
    rim = np.sort(start)
    far_start, far_end = np.searchsorted(rim, (start, end)) + len(vertices_mm)
    return rim, np.vstack([triangles, np.c_[end, start, far_start], np.c_[end, far_start, far_end]])


def _chunks(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(data):
        kind, size = struct.unpack_from("<HI", data, start)
        body = data[start + 6 : start + size]
        if kind == _NAMED_OBJECT:
            yield from _chunks(body.partition(b"\0")[2])
        else:
            yield from _chunks(body) if kind in _PARENTS else [(kind, body)]
        start += max(size, 6)


def _picture(path: Path) -> Array:
    return cv2.resize(to_rgb(read_image(path)), (_TEXTURE_PX, _TEXTURE_PX), interpolation=cv2.INTER_AREA)


def _skin(path: Path) -> Array:
    """The opening is black in the file, and would bleed into the lids' edges."""
    picture = _picture(path)
    opening = cv2.dilate((picture.max(axis=2) < 6).astype(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.inpaint(picture, opening, 2, cv2.INPAINT_TELEA).astype(np.float32)
