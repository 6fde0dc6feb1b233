"""Gaze from a webcam: face, head pose, normalised eye crops, the eye network, and a ray in camera axes."""
