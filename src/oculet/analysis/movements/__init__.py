"""Fixations and saccades in gaze angles, from 15 to 1,000 frames a second."""

from oculet.analysis.movements.detection import MIN_FIXATION_S, Movements, classify_gaze, detect_movements

__all__ = ["MIN_FIXATION_S", "Movements", "classify_gaze", "detect_movements"]
