"""Labelled data in the layouts that people have it in. Nothing here needs torch."""
