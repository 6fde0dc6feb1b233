"""The experiments of Gudi, Li and van Gemert, "Efficiency in Real-time Webcam Gaze Tracking" (2020)."""
