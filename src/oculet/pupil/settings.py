"""The pupil tracker's options, checked."""

from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple

from oculet.errors import OculetError
from oculet.images import MIN_SIDE_PX, Image
from oculet.pupil.masks import MAX_RADIUS_PX

MAX_REGIONS = 10


class Region(NamedTuple):
    x_px: int
    y_px: int
    width_px: int
    height_px: int

    def cut_from(self, image: Image) -> Image:
        """The part that lies within the picture."""
        part = image[self.y_px : self.y_px + self.height_px, self.x_px : self.x_px + self.width_px]
        if min(part.shape) < MIN_SIDE_PX:
            size = f"{image.shape[1]}x{image.shape[0]}"
            raise OculetError(f"the region {','.join(map(str, self))} lies outside the {size} px picture")
        return part


def check_regions(roi: Any) -> list[Region]:
    """From None, one (x, y, width, height), or several."""
    if roi is None:
        return []
    try:
        boxes = [roi] if isinstance(roi[0], Real) else list(roi)
        if not all(len(box) == 4 and all(isfinite(value) for value in box) for box in boxes):
            raise TypeError
    except (TypeError, LookupError):
        raise OculetError(f"a region is four numbers, x, y, width and height in pixels, not {roi!r}") from None
    regions = [Region(*(round(value) for value in box)) for box in boxes]
    if len(regions) > MAX_REGIONS:
        raise OculetError(f"there are {len(regions)} regions; the limit is {MAX_REGIONS}")
    for region in regions:
        if min(region[:2]) < 0 or min(region[2:]) < MIN_SIDE_PX:
            raise OculetError(
                f"the region {','.join(map(str, region))} needs an x and y of at least 0, "
                f"and a width and height of at least {MIN_SIDE_PX} px"
            )
    return regions


def check_eyes(eyes: Any, regions: list[Region]) -> int:
    """How many eyes each region holds."""
    if eyes not in (1, 2):
        raise OculetError(f"the number of eyes is 1 or 2, not {eyes!r}")
    if len(regions) > 2 and eyes == 2:
        raise OculetError(f"{len(regions)} regions give {len(regions)} tracks; leave out the number of eyes")
    return 1 if len(regions) > 1 else int(eyes)


def check_scale(mm_per_px: Any, iris_mm: Any) -> None:
    if mm_per_px is not None and iris_mm is not None:
        raise OculetError("give the scale in mm per pixel or the iris's diameter, not both")
    for name, value in (("the scale in mm per pixel", mm_per_px), ("the iris's diameter in mm", iris_mm)):
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < inf):
            raise OculetError(f"{name} must be a number above 0, not {value!r}")


def check_radius(radius_px: Any, name: str) -> int:
    if not (isinstance(radius_px, Integral) and 0 <= int(radius_px) <= MAX_RADIUS_PX):
        raise OculetError(f"the {name}'s radius is a whole number from 0 to {MAX_RADIUS_PX}, not {radius_px!r}")
    return int(radius_px)
