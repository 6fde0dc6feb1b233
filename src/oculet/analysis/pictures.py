"""Heatmaps and scanpaths as Matplotlib figures."""

from typing import TYPE_CHECKING

import numpy as np

from oculet.analysis.events import GazeEvents
from oculet.analysis.maps import heatmap
from oculet.analysis.tracks import Table
from oculet.analysis.viewing import require_screen
from oculet.files import PathLike
from oculet.geometry.screen import Screen
from oculet.recording import Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SCANPATH_FIXATIONS = 200

_NUMBERED_FIXATIONS = 40


def plot_heatmap(recording: Recording, *, sigma_deg: float = 1.0, background: PathLike | None = None) -> "Figure":
    """The heatmap, over the picture that filled the screen if `background` names it."""
    share, screen, off_screen_share = heatmap(recording, sigma_deg=sigma_deg)
    figure, axes = screen_figure(screen, background)
    level = share / (share.max() or 1)
    axes.imshow(level, extent=_extent(screen), cmap="inferno_r", vmin=0, vmax=1, alpha=0.85 * np.sqrt(level))
    axes.set_title(f"Time on the screen (darker is longer); {off_screen_share:.0%} of gaze fell outside it")
    return figure


def plot_scanpath(recording: Recording, *, background: PathLike | None = None) -> "Figure":
    """The first 200 fixations in order, with areas that show their durations. Use `select` for one trial."""
    return scanpath_figure(GazeEvents(recording).fixations, require_screen(recording, "a scanpath"), background)


def scanpath_figure(fixations: Table, screen: Screen, background: PathLike | None = None) -> "Figure":
    figure, axes = screen_figure(screen, background)
    x_px, y_px, duration_s = (fixations[name][:MAX_SCANPATH_FIXATIONS] for name in ("x_px", "y_px", "duration_s"))
    axes.plot(x_px, y_px, color="#56657a", linewidth=0.8, zorder=1)
    areas = 400 * np.minimum(duration_s, 3)
    axes.scatter(x_px, y_px, areas, np.arange(x_px.size), cmap="summer", alpha=0.85, edgecolors="#33475b", zorder=2)
    if x_px.size <= _NUMBERED_FIXATIONS:
        for order, place_px in enumerate(zip(x_px, y_px, strict=True), start=1):
            axes.annotate(str(order), place_px, ha="center", va="center", fontsize=8)
    count = fixations["x_px"].size
    shown = f"{count} fixations" if count == x_px.size else f"The first {x_px.size} of {count:,} fixations"
    axes.set_title(f"{shown}, from green to yellow; area shows duration")
    return figure


def screen_figure(screen: Screen, background: PathLike | None = None) -> tuple["Figure", "Axes"]:
    """Axes in screen pixels, with the origin at the top left and a margin for points that miss the screen."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    figure = Figure(figsize=(8, np.clip(7.2 * screen.height_px / screen.width_px, 2, 9) + 0.9))
    axes = figure.add_axes((0.085, 0.11, 0.9, 0.81), xlabel="x (px)", ylabel="y (px)", aspect="equal")
    if background is not None:
        from pathlib import Path

        from oculet.images import to_rgb
        from oculet.sources.stills import read_image

        axes.imshow(to_rgb(read_image(Path(background))), extent=_extent(screen), zorder=0)
    axes.add_patch(Rectangle((0, 0), screen.width_px, screen.height_px, fill=False, color="#56657a"))
    margin_px = screen.diagonal_px / 30
    axes.set(xlim=(-margin_px, screen.width_px + margin_px), ylim=(screen.height_px + margin_px, -margin_px))
    axes.spines[:].set_visible(False)
    return figure, axes


def _extent(screen: Screen) -> tuple[float, float, float, float]:
    return 0, screen.width_px, screen.height_px, 0
