"""What to track and how: the value that the library, the command line and batch workers all pass."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.samples.frame import Frame

Source = PathLike | int | Iterable[Frame]

CONFIDENCE_RULES = ("adaptive", "paper")


@dataclass(frozen=True)
class Job:
    kind: str
    source: Source
    tracker_options: Mapping[str, Any] = field(default_factory=dict)
    fps: float | None = None
    confidence: str = "adaptive"
    masks: Path | None = None
    overlay: Path | None = None
    overwrite: bool = False

    @property
    def inputs(self) -> list[Path]:
        """The files that options name, such as a calibration or a model."""
        return [Path(value) for value in self.tracker_options.values() if isinstance(value, str | os.PathLike)]

    def __post_init__(self) -> None:
        if self.confidence not in CONFIDENCE_RULES:
            raise OculetError(f"confidence must be {' or '.join(CONFIDENCE_RULES)}, not {self.confidence!r}")
        if self.confidence == "paper" and self.tracker_options.get("stills"):
            raise OculetError("the paper's confidence rule compares neighbouring frames, so it cannot judge stills")
