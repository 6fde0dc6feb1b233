"""A paragraph for a paper's methods section, and the settings behind it."""

import json
from collections.abc import Iterator

from oculet.analysis.blinks import MAX_BLINK_S, MIN_BLINK_S
from oculet.analysis.cleaning import Cleaning
from oculet.analysis.results import Results
from oculet.analysis.viewing import is_calibrated, number, screen_of, section, viewing_distance_mm
from oculet.recording import Recording
from oculet.version import __version__

_MOST_SETTINGS = 40
_DETECTORS = {
    "velocity": "by a speed threshold that follows the local noise",
    "steps": "as steps between resting positions, with durations taken from the main sequence",
}


def methods_paragraph(results: Results) -> str:
    recording, figures = results.recording, results.figures[0]
    metadata = recording.metadata
    source = section(metadata, "source")
    size = f"{source['width_px']}x{source.get('height_px')} px " if source.get("width_px") else ""
    rate = f" at {figures['frame_rate_hz']:.4g} frames a second" if results.timed else ""
    version = metadata.get("oculet_version", __version__ if "models" in metadata else "(version not recorded)")
    models = ", ".join(f"{name} {str(digest)[:12]}" for name, digest in list(section(metadata, "models").items())[:8])
    what = "Pupil position and size were" if recording.kind == "pupil" else "Gaze was"
    sentences = [
        f"{what} measured in {size}{'video' if results.timed else 'images'}{rate} with oculet {version}"
        + (f" (model SHA-256: {models})." if models else "."),
        *(_pupil_sentences(results) if recording.kind == "pupil" else _gaze_sentences(results)),
        "Data loss was " + " and ".join(f"{eye['data_loss_percent']:.1f}%" for eye in results.figures) + " of frames.",
    ]
    if version != __version__:
        sentences.append(f"The analysis used oculet {__version__}.")
    return " ".join(sentences)


def settings_rows(recording: Recording) -> Iterator[tuple[str, str]]:
    for part in ("source", "settings", "camera", "screen", "cleaning", "models"):
        for name, value in list(section(recording.metadata, part).items())[:_MOST_SETTINGS]:
            if value is not None:
                yield (
                    f"{part}: {name}"[:100],
                    (value if isinstance(value, str) else json.dumps(value, default=str))[:500],
                )


def _pupil_sentences(results: Results) -> Iterator[str]:
    settings = section(results.recording.metadata, "settings")
    scale = f", scaled by {mm_per_px:.4g} mm a pixel" if (mm_per_px := number(settings, "mm_per_px")) > 0 else ""
    yield f"The diameter is the major axis of an ellipse fitted to the pupil's outline{scale}."
    if settings.get("confidence") == "paper":
        yield "Visibility was decided by the three-stage area rule."
    if not results.timed:
        return
    yield f"Blinks were periods of {_blink_range()} with at least half of the pupil hidden by the lid."
    if not (stated := section(results.recording.metadata, "cleaning")):
        return
    cleaning = Cleaning(*(number(stated, name) for name in Cleaning.__dataclass_fields__))
    steps = {
        f"speeds and spikes over {cleaning.outlier_mads:g} median absolute deviations were rejected": (
            cleaning.outlier_mads
        ),
        f"{cleaning.pad_s * 1000:g} ms were dropped on each side of blinks and losses": cleaning.pad_s,
        f"gaps of up to {cleaning.max_gap_s * 1000:g} ms were interpolated linearly": cleaning.max_gap_s,
        f"the trace was low-pass filtered at {cleaning.lowpass_hz:g} Hz (fourth-order Butterworth, zero phase)": (
            cleaning.filters(results.tracks[0].step_s)
        ),
    }
    if done := [step for step, used in steps.items() if used]:
        yield f"In cleaning, {'; '.join(done)}."


def _gaze_sentences(results: Results) -> Iterator[str]:
    recording = results.recording
    calibration = section(recording.metadata, "calibration")
    if not is_calibrated(recording):
        yield "It was not calibrated."
    elif screen := screen_of(recording):
        distance = f", viewed from {mm:.0f} mm" if (mm := viewing_distance_mm(recording)) > 0 else ""
        method = f" by the {calibration['method']} calibration" if "method" in calibration else ""
        yield f"It was mapped to a screen of {screen}{distance}{',' if distance and method else ''}{method}."
    if (error_deg := results.figures[0].get("calibration_error_deg", -1)) >= 0:
        yield f"The mean error on targets left out of the fit was {error_deg:.1f}°."
    if results.timed:
        yield f"Blinks were closures of the eyes lasting {_blink_range()}."
        yield (
            f"Saccades were detected {_DETECTORS[results.events.movements.method]}; fixations were the periods of at "
            f"least {results.min_fixation_s * 1000:g} ms between them."
        )


def _blink_range() -> str:
    return f"{MIN_BLINK_S * 1000:g} to {MAX_BLINK_S * 1000:g} ms"
