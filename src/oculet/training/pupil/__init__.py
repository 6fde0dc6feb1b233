"""Training the pupil locator and segmenter."""
