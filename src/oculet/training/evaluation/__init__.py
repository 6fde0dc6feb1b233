"""Scores of the trackers on labelled data. Nothing here needs torch."""
