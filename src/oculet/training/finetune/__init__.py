"""Fine-tuning the shipped networks, and training others, on labelled data."""
