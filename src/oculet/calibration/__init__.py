"""From gaze rays to points on a screen: a pure function of samples and targets."""

from oculet.calibration.calibration import Calibration
from oculet.calibration.methods import METHODS
from oculet.calibration.report import Quality, TargetQuality
from oculet.calibration.targets import TargetsLike

__all__ = ["METHODS", "Calibration", "Quality", "TargetQuality", "TargetsLike"]
