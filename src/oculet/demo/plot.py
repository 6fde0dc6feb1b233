"""The demo's picture."""

from itertools import islice
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oculet.demo.clips import FOLDER, SCREEN
from oculet.files import atomic_path
from oculet.recording import Recording
from oculet.sources import read_frames
from oculet.synthetic.closeup.clips import DEMO_MM_PER_PX
from oculet.tables import read_table

_MEASURED, _TRUE = "#0b7285", "#adb5bd"
_EYE_FRAME, _FACE_FRAME = 28, 80


def save_plot(folder: Path, pupil: Recording, gaze: Recording) -> None:
    figure = Figure(figsize=(10, 5.8), layout="constrained")
    (eye, trace), (face, screen) = figure.subplots(2, 2, width_ratios=(1, 1.7))
    _show_frame(eye, folder / "eye-overlay.mp4", _EYE_FRAME, "Pupil, from a close-up video")
    _show_frame(face, folder / "face-overlay.mp4", _FACE_FRAME, "Gaze, from a webcam")
    _plot_diameter(trace, pupil)
    _plot_gaze(screen, gaze, folder / "targets.csv")
    with atomic_path(folder / "demo.png", overwrite=True) as temporary:
        figure.savefig(temporary, dpi=100)


def _show_frame(axes: Axes, video: Path, index: int, title: str) -> None:
    with read_frames(video) as frames:
        axes.imshow(next(islice(frames, index, None)).image)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.axis("off")


def _plot_diameter(axes: Axes, pupil: Recording) -> None:
    truth = read_table(FOLDER / "eye-truth.csv", ("time_s", "major_px"))
    axes.plot(truth["time_s"], truth["major_px"] * DEMO_MM_PER_PX, color=_TRUE, linewidth=5, label="rendered")
    axes.plot(pupil["time_s"], pupil["diameter_mm"], color=_MEASURED, label="measured")
    closed = (pupil["status"] == "closed").tolist()
    span = axes.get_xaxis_transform()
    axes.fill_between(pupil["time_s"], 0, 1, where=closed, transform=span, color="#ffd8a8", label="closed")
    axes.set(xlabel="Time (s)", ylabel="Diameter (mm)")
    axes.set_title("A light reflex and a blink", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")


def _plot_gaze(axes: Axes, gaze: Recording, targets_path: Path) -> None:
    targets = read_table(targets_path, ("x_px", "y_px"))
    axes.scatter(targets["x_px"], targets["y_px"], s=500, facecolors="none", edgecolors=_TRUE, linewidths=2)
    axes.scatter(gaze["screen_x_px"], gaze["screen_y_px"], s=8, color=_MEASURED, alpha=0.6, linewidths=0)
    axes.set(xlim=(0, SCREEN.width_px), ylim=(SCREEN.height_px, 0), aspect="equal", xticks=[], yticks=[])
    axes.set_title("Every sample on the screen, after calibration", loc="left")
