"""Results from a whole recording. Each function leaves the recording's own columns as they are."""

from oculet.analysis.blinks import find_blinks, find_losses
from oculet.analysis.cleaning import Cleaning, clean_pupil
from oculet.analysis.epochs import cut_epochs
from oculet.analysis.events import find_fixations, find_saccades
from oculet.analysis.maps import Heatmap, heatmap
from oculet.analysis.markers import with_markers
from oculet.analysis.movements import classify_gaze
from oculet.analysis.pictures import plot_heatmap, plot_scanpath
from oculet.analysis.quality import target_quality
from oculet.analysis.reflex import light_reflex
from oculet.analysis.regions import dwell_time
from oculet.analysis.results import summarise
from oculet.analysis.viewing import with_screen

__all__ = [
    "Cleaning",
    "Heatmap",
    "classify_gaze",
    "clean_pupil",
    "cut_epochs",
    "dwell_time",
    "find_blinks",
    "find_fixations",
    "find_losses",
    "find_saccades",
    "heatmap",
    "light_reflex",
    "plot_heatmap",
    "plot_scanpath",
    "summarise",
    "target_quality",
    "with_markers",
    "with_screen",
]
