"""Renderers: eyes and heads whose true pupil and gaze are known."""
