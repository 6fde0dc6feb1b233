"""The output folder, in which calibrations and recordings are kept by name."""

import re
import time
import unicodedata
from pathlib import Path

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.live.recorder import VIDEO_SUFFIX

MAX_NAME_BYTES = 120
MAX_LISTED = 200

_RECORDING_SUFFIXES = (".csv", ".csv.json", ".partial.csv", VIDEO_SUFFIX)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


class Library:
    """Nothing is created until something is saved."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        if self.folder.exists() and not self.folder.is_dir():
            raise OculetError(f"{folder} is not a folder")

    def calibration(self, name: str) -> Path:
        return self._path("calibrations", name, ".json")

    def recording(self, name: str, suffix: str = ".csv") -> Path:
        return self._path("recordings", name, suffix)

    def calibrations(self) -> list[str]:
        return self._names("calibrations", ".json")

    def recordings(self) -> list[str]:
        return self._names("recordings", ".csv")

    def find_calibration(self, name_or_path: str) -> Path:
        return self.calibration(name_or_path) if name_or_path in self.calibrations() else Path(name_or_path)

    def new_recording(self, name: str) -> Path:
        """A path that no recording has. Without a name, it is called after the date and time."""
        name = name.strip().removesuffix(".csv")
        stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
        for candidate in [name] if name else (stamp + f"_{number}" * (number > 1) for number in range(1, 1000)):
            if not any(self.recording(candidate, suffix).exists() for suffix in _RECORDING_SUFFIXES):
                return self.recording(candidate)
        raise OculetError(f"a recording named {name or stamp} already exists; choose another name")

    def _path(self, section: str, name: str, suffix: str) -> Path:
        if not _is_plain(name):
            raise OculetError(
                "a name is made of letters, digits, spaces and . _ - ( ), starts with a letter or digit, "
                f"and takes at most {MAX_NAME_BYTES} bytes"
            )
        path = self.folder / section / f"{name}{suffix}"
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise OculetError(f"{path.name} is a link to a place outside the output folder")
        return path

    def _names(self, section: str, suffix: str) -> list[str]:
        """Newest first."""
        paths = (self.folder / section).glob(f"*{suffix}")
        plain = [path for path in paths if _is_plain(path.stem) and not path.is_symlink()]
        return [path.stem for path in sorted(plain, key=lambda path: -path.stat().st_mtime)[:MAX_LISTED]]


def _is_plain(name: str) -> bool:
    allowed = all(unicodedata.category(character)[0] in "LMN" or character in " ._-()" for character in name)
    return (
        allowed and name[:1].isalnum() and len(name.encode()) <= MAX_NAME_BYTES and not _WINDOWS_DEVICE.fullmatch(name)
    )
