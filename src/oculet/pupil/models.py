"""Opening a pupil model: the segmenter, and the networks that its manifest names."""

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
    edge: Model | None

    @property
    def frames(self) -> int:
        """How many frames the segmenter takes."""
        return int(self.segmenter.session.get_inputs()[0].shape[1])

    @property
    def hashes(self) -> dict[str, str]:
        named = zip(("pupil", "pupil_locator", "pupil_edge"), self, strict=True)
        return {name: model.sha256 for name, model in named if model is not None}


def load_models(path: PathLike | None = None) -> PupilModels:
    """A model that names no locator uses the one that ships. One that names no edge network goes without."""
    segmenter = Model.load(SHIPPED_SEGMENTER if path is None else path, "pupil")
    if segmenter.details.get("architecture") == "crop":
        shapes = [node.shape for node in segmenter.session.get_inputs()]
        fitting = [[[1, frames, CROP_PX, CROP_PX]] for frames in (1, CONTEXT_FRAMES)]
        if shapes not in fitting or segmenter.output_names != ["maps", "moments", "verdict"]:
            raise OculetError(f"{segmenter.path} does not have the inputs and outputs of a pupil segmenter")
    elif segmenter.details.get("architecture") != "whole-frame":
        raise OculetError(f"{segmenter.path} is a kind of pupil network that this version of oculet does not know")
    locator = _companion(segmenter, "locator") or Model.load(SHIPPED_LOCATOR, "pupil-locator")
    return PupilModels(segmenter, locator, _companion(segmenter, "edge"))


def _companion(segmenter: Model, role: str) -> Model | None:
    match segmenter.details.get(role):
        case None:
            return None
        case {"file": str(name), "sha256": digest}:
            model = Model.load(segmenter.path.parent / Path(name).name, f"pupil-{role}")
            if model.sha256 == digest:
                return model
    raise OculetError(f"the {role} network beside {segmenter.path} is not the one that it was trained with")
