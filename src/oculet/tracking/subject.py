"""Noticing that a source shows the other half's subject."""

from collections.abc import Sequence, Set
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from oculet.errors import OculetError
from oculet.images import to_rgb
from oculet.samples.frame import Frame

if TYPE_CHECKING:
    from oculet.gaze.face import FaceModels

# Several, so that one chance detection never refuses a real eye video.
FRAMES_TO_JUDGE = 3

_models_in_use = Lock()


@cache
def _face_models() -> "FaceModels":
    from oculet.gaze.face import FaceModels

    return FaceModels()


def shows_face(frame: Frame) -> bool:
    from oculet.gaze.detector import tiles

    image = to_rgb(frame.image)
    with _models_in_use:
        models = _face_models()
        regions = models.detect(image, tiles(image.shape[1], image.shape[0]))
        return any(models.landmarks(image, region) is not None for region in regions)


def refuse_face_video(first_frames: Sequence[Frame], name: str) -> None:
    """In a webcam picture the pupil tracker would measure an iris or a nostril."""
    if first_frames and all(map(shows_face, first_frames)):
        raise OculetError(
            f"{name} shows a whole face, not a close-up of an eye; use `oculet gaze`, "
            "or give --roi if a pupil is clear in it"
        )


def nothing_found_note(kind: str, statuses: Set[str]) -> list[str]:
    if kind == "gaze" and statuses == {"no_face"}:
        return ["no face was found in any frame; for a close-up of an eye, use `oculet pupil`"]
    if kind == "pupil" and statuses and "ok" not in statuses:
        return ["no pupil was found in any frame; for a video of a whole face, use `oculet gaze`"]
    return []
