"""The library's one-call interface."""

from contextlib import closing
from pathlib import Path
from typing import Any

from oculet.files import PathLike
from oculet.recording import Recording
from oculet.tracking.job import Job, Source
from oculet.tracking.run import Run


def track_pupil(
    source: Source,
    *,
    fps: float | None = None,
    confidence: str = "adaptive",
    masks: PathLike | None = None,
    overlay: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **tracker_options: Any,
) -> Recording:
    """Measure the pupil in every frame of anything that `read_frames` opens, or of your own frames.

    `masks` names a folder for PNG masks, and `overlay` a video with the fit drawn on. `confidence="paper"` judges
    visibility by Ko's rule. Other options, such as `stills`, `roi` and `mm_per_px`, are `PupilTracker`'s.
    """
    job = Job("pupil", source, tracker_options, fps, confidence, _path(masks), _path(overlay), overwrite)
    return _record(job, progress)


def track_gaze(
    source: Source,
    *,
    fps: float | None = None,
    overlay: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **tracker_options: Any,
) -> Recording:
    """Measure gaze in every frame of anything that `read_frames` opens, or of your own frames.

    `overlay` names a video with the gaze drawn on. Other options, such as `stills`, `calibration` and `fov_deg`,
    are `GazeTracker`'s.
    """
    return _record(Job("gaze", source, tracker_options, fps, overlay=_path(overlay), overwrite=overwrite), progress)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _record(job: Job, progress: bool) -> Recording:
    with closing(Run(job, progress=progress)) as run:
        run.check_pictures(overwrite=job.overwrite)
        return run.recording()
