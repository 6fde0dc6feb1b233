"""Training crops: cut from rendered heads by the tracker's own face mesh and normalisation, or drawn eye by eye."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from oculet.errors import OculetError
from oculet.files import atomic_path
from oculet.gaze.face import Face, FaceModels
from oculet.gaze.normalise import CropSpec, normalise
from oculet.progress import with_progress
from oculet.synthetic.heads.material import Material
from oculet.synthetic.heads.sheet import Array
from oculet.synthetic.heads.sittings import Shot, render_sitting
from oculet.synthetic.sockets.material import EyeRegions
from oculet.synthetic.sockets.sittings import render_eye_sitting

EYE_CROP = CropSpec("eye", width_px=56, height_px=48, mm_per_px=0.8, colour=True)
# Training cuts each EYE_CROP from somewhere within a larger one.
TRAINING_CROP = replace(EYE_CROP, width_px=72, height_px=66)
SITTINGS_PER_FILE = 250
_HELD_OUT_EVERY = 10
_KINDS = ("train", "held-out", "sockets")


@dataclass(frozen=True)
class Pool:
    """Arrays that all start with the axes (sitting, shot, crop)."""

    images: Array
    head: Array
    gaze_rad: Array
    blink: Array
    gap_mm: Array
    covered: Array
    conditions: Array  # the fields of `Conditions`

    def __len__(self) -> int:
        return len(self.images)

    @classmethod
    def joined(cls, pools: Sequence["Pool"]) -> "Pool":
        return cls(*(np.concatenate([getattr(pool, field.name) for pool in pools]) for field in fields(cls)))


def portraits(material: Material, *, held_out: bool) -> list[str]:
    """Every tenth portrait is kept out of training, for measuring."""
    return [name for place, name in enumerate(material.names) if (place % _HELD_OUT_EVERY == 6) == held_out]


def render_pool(
    material: Material,
    sittings: int,
    *,
    seed: int = 0,
    spec: CropSpec = EYE_CROP,
    held_out: bool = False,
    cache: Path | None = None,
) -> Pool:
    """Render sittings, or read those that an earlier call left in the folder `cache`."""
    models, names = FaceModels(), portraits(material, held_out=held_out)

    def render(random: np.random.Generator) -> Pool | None:
        return _crop_sitting(list(render_sitting(material, names, random)), models, spec)

    return _render(render, "held-out" if held_out else "train", sittings, seed, spec, cache)


def render_socket_pool(regions: EyeRegions, sittings: int, *, seed: int = 0, cache: Path | None = None) -> Pool:
    """Like `render_pool`, from the morphable eye region. The two crops of a sitting are of different people."""

    def render(random: np.random.Generator) -> Pool:
        eyes = [zip(*render_eye_sitting(regions, TRAINING_CROP, random), strict=True) for _ in range(2)]
        images, *truth = (np.stack(pair, axis=1)[None] for pair in zip(*eyes, strict=True))
        return Pool(images, *(values.astype(np.float32) for values in truth))

    return _render(render, "sockets", sittings, seed, TRAINING_CROP, cache)


def _render(
    render: Callable[[np.random.Generator], Pool | None],
    kind: str,
    sittings: int,
    seed: int,
    spec: CropSpec,
    cache: Path | None,
) -> Pool:
    parts = []
    crop = f"{spec.kind}-{spec.width_px}x{spec.height_px}-{spec.mm_per_px}-{'rgb' if spec.colour else 'grey'}"
    for start in with_progress(range(0, sittings, SITTINGS_PER_FILE), "Rendering", -(-sittings // SITTINGS_PER_FILE)):
        count = min(SITTINGS_PER_FILE, sittings - start)
        path = cache and cache / f"{crop}-{kind}-{seed}-{start}-{count}.npz"
        if path and path.exists():
            parts.append(_read(path))
            continue
        random = np.random.default_rng([seed, start, _KINDS.index(kind)])
        rows: list[Pool] = []
        while len(rows) < count:
            if row := render(random):
                rows.append(row)
        parts.append(Pool.joined(rows))
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path, overwrite=True) as temporary:
                np.savez(temporary, **vars(parts[-1]))
    return Pool.joined(parts)


def _read(path: Path) -> Pool:
    try:
        with np.load(path) as stored:
            return Pool(**stored)
    except Exception as error:  # zip and NumPy each have their own errors for a foreign file
        raise OculetError(f"{path} is damaged; delete it to render it again") from error


def _crop_sitting(shots: list[Shot], models: FaceModels, spec: CropSpec) -> Pool | None:
    """None if the mesh loses the face. As in tracking, a still head does not get the mesh on every frame."""
    face: Face | None = None
    rows = []
    for number, shot in enumerate(shots):
        if face is None or shot.face_box_px != shots[number - 1].face_box_px:
            face = models.find(shot.image, shot.camera, shot.face_box_px, passes=1)
        elif number % 2 or any(shot.covered):
            face = models.fit(shot.image, shot.camera, face.region)
        if face is None:
            return None
        crops = normalise(shot.image, shot.camera, face.head, spec)
        # Crops list the right eye first; one that holds both eyes gets their mean.
        directions, gaps, covered = (
            np.asarray(pair, float)[::-1].reshape(len(crops.images), -1, *np.shape(pair)[1:]).mean(axis=1)
            for pair in (shot.directions, shot.gaps_mm, shot.covered)
        )
        truth = (
            crops.label_rad(directions),
            np.full_like(gaps, shot.blink),
            gaps,
            covered,
            [shot.conditions] * len(gaps),
        )
        rows.append((crops.images, crops.head, *(np.asarray(values, np.float32) for values in truth)))
    return Pool(*(np.stack(column)[None] for column in zip(*rows, strict=True)))
