"""The eye network: normalised crops in, each crop's gaze and state out."""

import math
from typing import NamedTuple

import numpy as np

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.gaze.normalise import Crops, CropSpec
from oculet.runtime import SHIPPED, Model

DEFAULT_MODEL = SHIPPED / "gaze.onnx"


class Reading(NamedTuple):
    """The network's output for one crop, in that crop's axes. Simple networks give only the angles."""

    pitch_rad: float
    yaw_rad: float
    pitch_sd_rad: float = math.nan
    yaw_sd_rad: float = math.nan
    closed: float = math.nan
    openness: float = math.nan
    hidden: float = 0.0


class EyeNetwork:
    """Any ONNX model of kind `gaze` whose manifest says which crop it takes."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.model = Model.load(DEFAULT_MODEL if path is None else path, "gaze")
        try:
            self.spec = spec = CropSpec(**self.model.details["crop"])
            count = 2 if spec.kind == "eye" else 1
            images = np.zeros((count, spec.height_px, spec.width_px, 3 if spec.colour else 1), np.float32)
            inputs = (images, np.zeros((count, 3), np.float32))
            self._bound = self.model.bind(*inputs[: len(self.model.input_names)])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise OculetError(f"{self.model.path} does not take the crop that its manifest describes") from error
        shape = self._bound.outputs[0].shape
        if shape not in ((count, 2), (count, len(Reading._fields))):
            raise OculetError(f"{self.model.path} must give 2 or {len(Reading._fields)} numbers for each crop")
        self.sees_blinks = shape[1] > 2

    def read(self, crops: Crops) -> list[Reading]:
        for buffer, values in zip(self._bound.inputs, (crops.images, crops.head), strict=False):
            buffer[:] = values
        return [Reading(*row) for row in self._bound.run()[0].tolist()]
