"""Opening a pupil model and the locator that goes with it."""

from pathlib import Path
from typing import NamedTuple

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.pupil.crop import CONTEXT_FRAMES, CROP_PX
from oculet.runtime import SHIPPED, Model

SHIPPED_SEGMENTER = SHIPPED / "pupil.onnx"
SHIPPED_LOCATOR = SHIPPED / "pupil-locator.onnx"


class PupilModels(NamedTuple):
    segmenter: Model
    locator: Model

    @property
    def frames(self) -> int:
        """How many frames the segmenter takes."""
        return int(self.segmenter.session.get_inputs()[0].shape[1])


def load_models(path: PathLike | None = None) -> PupilModels:
    """The segmenter at `path`, with the locator that its manifest names or else the one that ships."""
    segmenter = Model.load(SHIPPED_SEGMENTER if path is None else path, "pupil")
    shapes = [node.shape for node in segmenter.session.get_inputs()]
    fitting = [[[1, frames, CROP_PX, CROP_PX]] for frames in (1, CONTEXT_FRAMES)]
    if shapes not in fitting or segmenter.output_names != ["maps", "moments", "verdict"]:
        raise OculetError(f"{segmenter.path} does not have the inputs and outputs of a pupil segmenter")
    match segmenter.details.get("locator"):
        case None:
            return PupilModels(segmenter, Model.load(SHIPPED_LOCATOR, "pupil-locator"))
        case {"file": str(name), "sha256": digest}:
            locator = Model.load(segmenter.path.parent / Path(name).name, "pupil-locator")
            if locator.sha256 == digest:
                return PupilModels(segmenter, locator)
    raise OculetError(f"the locator beside {segmenter.path} is not the one that it was trained with")
