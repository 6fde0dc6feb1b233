"""Shapes, directions, cameras and screens. Axes and units are in docs/reference.md."""
