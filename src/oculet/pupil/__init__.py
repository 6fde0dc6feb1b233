"""Pupil size, position and blinks from close-up pictures of an eye."""

from oculet.pupil.tracker import PupilTracker

__all__ = ["PupilTracker"]
