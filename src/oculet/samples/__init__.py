"""Values that pass between stages: a frame in, a sample out."""
