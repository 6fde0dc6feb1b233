"""Tracking in the background, and the local page and streams that serve it."""

from oculet.live.tracker import LiveTracker

__all__ = ["LiveTracker"]
