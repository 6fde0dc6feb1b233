"""Live samples in the protocols that other programs speak: JSON, Lab Streaming Layer and Open Gaze."""
