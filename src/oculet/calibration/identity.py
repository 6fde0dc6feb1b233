"""The tracker that a calibration belongs to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from oculet.errors import OculetError

FOCAL_TOLERANCE = 0.01


@dataclass(frozen=True)
class TrackerIdentity:
    """What changes the rays that a tracker gives for the same gaze. None is unknown, and matches anything."""

    model_sha256: str | None = None
    width_px: float | None = None
    height_px: float | None = None
    fx_px: float | None = None
    mirrored: bool | None = None

    @classmethod
    def of(cls, description: Mapping[str, Any]) -> "TrackerIdentity":
        """From `GazeTracker.describe()` or a recording's metadata."""

        def entry(section: str, name: str, kind: type) -> Any:
            entries = description.get(section)
            value = entries.get(name) if isinstance(entries, Mapping) else None
            return value if isinstance(value, kind) else None

        camera = (entry("camera", name, Real) for name in ("width_px", "height_px", "fx_px"))
        width_px, height_px, fx_px = (None if value is None else float(value) for value in camera)
        return cls(entry("models", "gaze", str), width_px, height_px, fx_px, entry("settings", "mirrored", bool))

    def refuse_other(self, other: "TrackerIdentity") -> None:
        if self.model_sha256 and other.model_sha256 and self.model_sha256 != other.model_sha256:
            made = f"another gaze model ({self.model_sha256[:8]}, not {other.model_sha256[:8]})"
        elif self._size and other._size and self._size != other._size:
            made = f"another camera size ({self._size}, not {other._size})"
        elif self.fx_px and other.fx_px and not math.isclose(self.fx_px, other.fx_px, rel_tol=FOCAL_TOLERANCE):
            made = f"another focal length ({self.fx_px:.0f} px, not {other.fx_px:.0f}; see --camera and --fov)"
        elif {self.mirrored, other.mirrored} == {True, False}:
            made = f"{'a mirrored' if self.mirrored else 'an unmirrored'} picture (see --mirrored)"
        else:
            return
        raise OculetError(f"the calibration was made with {made}; calibrate again")

    @property
    def _size(self) -> str | None:
        return f"{self.width_px:g}x{self.height_px:g}" if self.width_px and self.height_px else None
