"""The result layout of the Ganzin pupil challenge: `0.png`, `1.png` and so on, with `conf.txt`."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oculet.analysis.tracks import eye_rows, require_kind
from oculet.errors import OculetError
from oculet.export.outputs import Exported
from oculet.files import PathLike, atomic_path, check_output, explaining
from oculet.progress import with_progress
from oculet.recording import Recording


def to_ganzin(
    recording: Recording,
    out: PathLike,
    *,
    masks: PathLike | None = None,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Copy the masks saved by `oculet pupil --masks` into the folder `out`, and list the confidences.

    `masks` names their folder if it has moved. Several eyes get a folder each.
    """
    require_kind(recording, "pupil", "the Ganzin layout, which holds pupil masks,")
    masks = masks or recording.metadata.get("masks")
    if not isinstance(masks, str | Path):
        raise OculetError("the Ganzin layout needs masks; save them with oculet pupil --masks DIR")
    eyes = eye_rows(recording)
    copies: dict[Path, Path] = {}
    lists: dict[Path, str] = {}
    for eye, rows in eyes.items():
        own = f"eye{eye}"
        source = Path(masks, own) if len(eyes) > 1 or Path(masks, own).is_dir() else Path(masks)
        folder = Path(out, own) if len(eyes) > 1 else Path(out)
        in_place = folder.resolve() == source.resolve()
        frames = recording["frame"][rows]
        if in_place and (frames != np.arange(frames.size)).any():
            raise OculetError(f"{folder} holds the masks, and they need renumbering; choose another folder")
        for order, frame in enumerate(frames.tolist()):
            if not (mask := source / f"{frame}.png").is_file():
                raise OculetError(f"the mask {mask} is missing; if the masks have moved, name them with --masks")
            if not in_place:
                copies[folder / f"{order}.png"] = mask
        if (folder / f"{frames.size}.png").exists():
            raise OculetError(f"{folder} holds the masks of a longer sequence; choose another folder")
        confidence = np.where(recording["status"][rows] == "ok", np.nan_to_num(recording["confidence"][rows]), 0)
        lists[folder / "conf.txt"] = "".join(f"{value:.4f}\n" for value in confidence.tolist())

    inputs = list(inputs)
    for path in [*lists, *copies]:
        check_output(path, inputs, overwrite=overwrite)
    for path, mask in with_progress(copies.items(), "Copying masks", len(copies)):
        with atomic_path(path, overwrite=True) as temporary, explaining("copy", mask):
            shutil.copyfile(mask, temporary)
    for path, text in lists.items():
        with atomic_path(path, overwrite=True) as temporary:
            temporary.write_text(text, encoding="ascii")
    return Exported([*lists, *copies], [])
