"""Which figures a report shows, and when each is a worry."""

from math import inf, isfinite, nan
from typing import Literal, NamedTuple

from oculet.analysis.results import Figures, Results
from oculet.analysis.viewing import is_calibrated

Level = Literal["good", "check", "poor"]

_MOST_NOTES = 20


class Measure(NamedTuple):
    label: str
    pattern: str
    meaning: str = ""
    check: float = nan
    poor: float = nan
    """Lower than `check` where low values are the bad ones."""

    def show(self, value: float) -> str:
        return self.pattern.format(value) if isfinite(value) else "not known"

    def severity(self, value: float) -> float:
        """0 at best, 1 at `check`, 2 at `poor`, and in proportion between and beyond."""
        severity = 1 + (value - self.check) / (self.poor - self.check)
        if severity < 1:
            severity = value / self.check if self.poor > self.check else (1 - value) / (1 - self.check)
        return severity if isfinite(severity) else 0.0


MEASURES = {
    "frames": Measure("Frames", "{:,}"),
    "duration_s": Measure("Duration", "{:,.1f} s"),
    "frame_rate_hz": Measure("Frame rate", "{:.4g} Hz", "From the usual interval between frames"),
    "data_loss_percent": Measure("Data loss", "{:.1f}%", "Frames without a measurement, blinks included", 25, 50),
    "tracking_loss_percent": Measure("Tracking loss", "{:.1f}%", "Time without a measurement, blinks aside", 10, 30),
    "no_frames_percent": Measure("Dropped frames", "{:.1f}%", "Time for which the source has no frame", 15, 45),
    "longest_loss_s": Measure("Longest loss", "{:.2f} s"),
    "median_confidence": Measure("Confidence", "{:.2f}", "Median over the measured frames", 0.5, 0.25),
    "median_diameter_px": Measure("Pupil diameter", "{:.1f} px", "Median of the major axis"),
    "median_diameter_mm": Measure("Pupil diameter", "{:.2f} mm", "Median of the major axis"),
    "diameter_noise_percent": Measure("Diameter noise", "{:.2f}%", "Standard deviation from frame to frame", 2, 5),
    "outlier_percent": Measure("Outliers", "{:.1f}%", "Measured frames that cleaning rejected", 4, 12),
    "interpolated_percent": Measure("Interpolated", "{:.1f}%", "Frames that cleaning filled in", 25, 50),
    "calibration_error_deg": Measure("Calibration error", "{:.1f}°", "Mean over targets left out of the fit", 3, 6),
    "rms_s2s_deg": Measure("Precision, RMS-S2S", "{:.2f}°", "Median over fixations", 2, 4),
    "std_deg": Measure("Precision, STD", "{:.2f}°", "Median over fixations"),
    "bcea_deg2": Measure("Precision, BCEA", "{:.2f} deg²", "Median over fixations; the ellipse holds 68%"),
    "off_screen_percent": Measure("Off the screen", "{:.1f}%", "Of the measured frames", 20, 50),
    "other_faces_percent": Measure("Other faces", "{:.1f}%", "Frames with more than one face", 10, 110),
    "blinks": Measure("Blinks", "{:,}"),
    "blink_rate_per_min": Measure("Blink rate", "{:.1f} a minute", "While the eye was in view"),
    "median_blink_s": Measure("Blink duration", "{:.3f} s", "Median"),
    "fixations": Measure("Fixations", "{:,}"),
    "median_fixation_s": Measure("Fixation duration", "{:.3f} s", "Median"),
    "saccades": Measure("Saccades", "{:,}"),
    "median_saccade_deg": Measure("Saccade amplitude", "{:.1f}°", "Median"),
}


class Verdict(NamedTuple):
    """`severity` is under 1 for `good`, and 2 or more for `poor`."""

    severity: float
    concerns: list[str]
    figures: list[Figures]

    @property
    def level(self) -> Level:
        return level_of(self.severity)


def level_of(severity: float) -> Level:
    return "poor" if severity >= 2 else "check" if severity >= 1 else "good"


def judge(results: Results) -> Verdict:
    """A recording is as good as its worst figure, in its worse eye."""
    recording = results.recording
    found: list[tuple[float, str]] = []
    for figures in results.figures:
        eye = f"Eye {figures['eye']}: " if len(results.figures) > 1 else ""
        if not figures["data_loss_percent"] < 100:
            found.append((inf, f"{eye}No frame has a measurement."))
            continue
        for name, measure in MEASURES.items():
            if name in figures:
                value, side = figures[name], "under" if measure.poor > measure.check else "over"
                text = (
                    f"{eye}{measure.label}: {measure.show(value)}, where {side} {measure.show(measure.check)} is good."
                )
                found.append((measure.severity(value), text))
    if recording.kind == "gaze" and not is_calibrated(recording):
        found.append((1, "Not calibrated: changes in gaze show, but not where on the screen the person looked."))
    elif recording.kind == "gaze" and not isfinite(results.figures[0]["calibration_error_deg"]):
        found.append((1, "The calibration's accuracy is not known: no target was left out to test it."))
    if recording.metadata.get("partial"):
        found.append((1.5, "Tracking was cut short: this is only the part that had been saved."))
    found += [(1, f"Note from tracking: {note}.") for note in recording.metadata.get("notes", [])[:_MOST_NOTES]]
    found.sort(key=lambda concern: -concern[0])
    return Verdict(found[0][0], [text for severity, text in found if severity >= 1], results.figures)
