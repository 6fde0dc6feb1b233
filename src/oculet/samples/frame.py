"""One picture and its place in time."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """An upright grey or RGB picture.

    `time_s` is NaN when the source has no clock. `index` skips the frames that a source lost.
    `file` names the picture within an image folder.
    """

    image: NDArray[Any]
    time_s: float = float("nan")
    index: int = 0
    file: str | None = None
