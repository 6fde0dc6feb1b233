"""Turn the raw material, London portraits and the ICT head mesh, into faces that can be drawn."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.synthetic.heads.sheet import BACK_MM, LEFT_MM, TOP_MM, Array, grid_mm, ramp, sample

TEXTURE_PX_PER_MM = 2.5
_PUPIL_DISTANCE_MM = 63.0
_SHAPE_MODES = 24

# The London template, per eye: lids from the inner to the outer corner, and the two sides of the iris.
_UPPER_LIDS = ((23, 24, 25, 26, 27), (22, 21, 20, 19, 18))
_LOWER_LIDS = ((23, 31, 32, 33, 27), (22, 30, 29, 28, 18))
_IRIS_SIDES = ((12, 16), (8, 4))
_FACE_OUTLINE = (*range(134, 145), 112, 113, 114, 133, 132, 131, 130, 129, 128, 127, 126, 125, 111, 110, 109)
_NOSE_BASE, _MOUTH, _CHIN, _CHEEK_SIDES = 55, 96, 129, [110, 113]

# The same places on the mean ICT head, in head axes.
_ICT_EYE_MM = np.array([32.4, 36.1, 83.4])
_ICT_ROWS_MM = (-130.0, 0.0, 46.0, 68.0, 115.0, 150.0)
_ICT_CHEEK_MM = 70.0


@dataclass(frozen=True)
class Face:
    """One face seen from the front, looking straight ahead."""

    name: str
    texture: Array  # RGBA, uint8
    depth_mm: Array  # 1 px per mm
    irises_mm: Array  # (eye, [x, y, radius])
    lids_mm: Array  # (eye, [upper, lower], 5 points from the inner corner, [x, y])

    def colour_at(self, x_mm: Array, y_mm: Array) -> Array:
        """RGB at a list of places."""
        x, y = (np.asarray(axis, np.float32).reshape(1, -1) for axis in np.broadcast_arrays(x_mm, y_mm))
        colours: Array = sample(self.texture, x, y)[0, :, :3].astype(np.float32)
        return colours

    @cached_property
    def skin(self) -> Array:
        """The colour of the cheeks."""
        colour: Array = np.median(self.colour_at(np.array([-40, -32, -25, 25, 32, 40]), np.array(25)), axis=0)
        return colour

    def mirrored(self) -> "Face":
        """The same face, left for right."""
        return replace(
            self,
            texture=cv2.flip(self.texture, 1),
            depth_mm=cv2.flip(self.depth_mm, 1),
            irises_mm=self.irises_mm[::-1] * (-1, 1, 1),
            lids_mm=self.lids_mm[::-1] * (-1, 1),
        )

    def save(self, path: Path) -> None:
        """Write the face compactly, so that it can be drawn without the material."""
        np.savez_compressed(
            path,
            colour=cv2.imencode(".jpg", self.texture[..., 2::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1],
            alpha=self.texture[..., 3],
            depth_mm=self.depth_mm.astype(np.float16),
            irises_mm=self.irises_mm,
            lids_mm=self.lids_mm,
        )

    @classmethod
    def load(cls, path: Path) -> "Face":
        """Read what `save` wrote."""
        with np.load(path) as saved:
            colour = np.asarray(cv2.imdecode(saved["colour"], cv2.IMREAD_COLOR))[..., ::-1]
            texture = np.dstack([colour, saved["alpha"]])
            return cls(path.stem, texture, saved["depth_mm"].astype(np.float32), saved["irises_mm"], saved["lids_mm"])


class Material:
    """A folder that holds `london-faces/` and `ict-facekit.npz`."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        for needed in ("london-faces/landmarks.json", "ict-facekit.npz"):
            if not (self.folder / needed).is_file():
                raise OculetError(f"{self.folder} is not a folder of head material: it has no {needed}")
        self._templates = json.loads((self.folder / "london-faces/landmarks.json").read_text(encoding="utf-8"))
        self.names = sorted(Path(file).stem for file in self._templates)
        self._portraits: dict[str, tuple[Array, Array]] = {}

    def face(self, name: str, random: np.random.Generator | None = None) -> Face:
        """A portrait on the mean head shape or, given a generator, on a random one."""
        if name not in self._portraits:
            self._portraits[name] = self._read_portrait(name)
        texture, points = self._portraits[name]
        depth, modes = self._head_shapes
        if random is not None:
            depth = depth + np.tensordot(random.standard_normal(len(modes), dtype=np.float32), modes, 1)
        sides = points[np.array(_IRIS_SIDES)]
        radii = np.linalg.norm(sides[:, 0] - sides[:, 1], axis=1) / 2
        irises = np.column_stack([points[[1, 0]], radii])
        lids = np.stack([points[np.array(_UPPER_LIDS)], points[np.array(_LOWER_LIDS)]], axis=1)
        return Face(name, texture, _fit_depth(depth, points), irises, lids)

    def _read_portrait(self, name: str) -> tuple[Array, Array]:
        path = self.folder / "london-faces" / f"{name}.jpg"
        photo = cv2.imread(str(path)) if path.is_file() else None
        if photo is None:
            raise OculetError(f"cannot read the portrait {path}")
        points = np.array(self._templates[path.name]) @ (1, 1j)
        middle, px_per_mm = points[:2].mean(), (points[1] - points[0]) / _PUPIL_DISTANCE_MM
        x, y = grid_mm(TEXTURE_PX_PER_MM)
        source = ((x + 1j * y) * px_per_mm + middle).astype(np.complex64)
        colour = cv2.remap(photo, source.real, source.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        points = (points - middle) / px_per_mm
        points = np.column_stack([points.real, points.imag])
        return np.dstack([colour[..., ::-1], _silhouette(colour, points)]), points

    @cached_property
    def _head_shapes(self) -> tuple[Array, Array]:
        """The mean ICT head as a depth map, and how each identity shape changes it with the eyes held in place."""
        with np.load(self.folder / "ict-facekit.npz") as kit:
            flip = np.array([10, -10, -10], np.float32)
            vertices = kit["vertices_cm"] * flip + (0, *_ICT_EYE_MM[1:])
            shifts = kit["identity_deltas"][:_SHAPE_MODES, :, 2].astype(np.float32) * flip[2]
            triangles, materials = kit["triangles"], kit["triangle_material"]
        eyeballs = np.char.startswith(materials, "M_Sclera")
        shifts -= shifts[:, triangles[eyeballs].ravel()].mean(axis=1, keepdims=True)
        triangles = triangles[eyeballs | np.isin(materials, ["M_Face", "M_BackHead"])]
        depths = vertices[triangles, 2].mean(axis=1)
        corners = np.round((vertices[triangles, :2] - (LEFT_MM, TOP_MM) - 0.5) * 16).astype(np.int32)
        x, y = grid_mm(1)
        nearest = np.full((y.size, x.size), -1, np.int32)
        for index in np.argsort(-depths)[(depths > BACK_MM).sum() :]:
            cv2.fillConvexPoly(nearest, corners[index], (int(index),), shift=4)
        covered = nearest >= 0
        hair = BACK_MM - 75 * np.sqrt(np.maximum(1 - (x / 92) ** 2 - ((y + 25) / 108) ** 2, 0))
        depth = np.minimum(np.where(covered, depths[nearest], BACK_MM), np.where(y < -30, hair + 12, BACK_MM))
        modes = shifts[:, triangles[nearest, 0]] * covered
        return (
            cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 1.5),
            np.stack([cv2.GaussianBlur(mode, (0, 0), 3) for mode in modes]),
        )


def _silhouette(bgr: Array, points_mm: Array) -> Array:
    """Opacity: the face, and whatever else is darker or more colourful than the pale backdrop and shirt."""
    _, saturation, value = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV))
    inside: Array = ((value < 130) | (saturation > 45)).astype(np.uint8) * 255
    outline = (points_mm[list(_FACE_OUTLINE)] - (LEFT_MM, TOP_MM)) * TEXTURE_PX_PER_MM
    cv2.fillPoly(inside, [outline.astype(np.int32)], (255,))
    inside = cv2.erode(cv2.medianBlur(inside, 9), np.ones((5, 5), np.uint8))
    x, y = grid_mm(TEXTURE_PX_PER_MM)
    fade = ramp(y, 149, 135) * ramp(y, -129, -125) * ramp(np.abs(x), 109, 104)
    alpha: Array = (cv2.GaussianBlur(inside, (0, 0), 1.5) * fade).astype(np.uint8)
    return alpha


def _fit_depth(depth_mm: Array, points_mm: Array) -> Array:
    """Stretch an ICT depth map so that its eyes, nose, mouth, chin and cheeks lie under a portrait's."""
    x, y = grid_mm(1)
    rows = (-130, 0, *points_mm[[_NOSE_BASE, _MOUTH, _CHIN], 1], 150)
    left, right = points_mm[_CHEEK_SIDES, 0]
    eye, ict_eye = _PUPIL_DISTANCE_MM / 2, _ICT_EYE_MM[0]
    ict_x = np.interp(
        x, (-110, left, -eye, eye, right, 110), (-110, -_ICT_CHEEK_MM, -ict_eye, ict_eye, _ICT_CHEEK_MM, 110)
    )
    ict_y = np.interp(y, rows, _ICT_ROWS_MM)
    return sample(depth_mm, *(axis.astype(np.float32) for axis in np.broadcast_arrays(ict_x, ict_y)))
