"""The experiments of Ko, "Lightweight Pupil Tracking with Semantic Segmentation and Confidence Estimation"."""
