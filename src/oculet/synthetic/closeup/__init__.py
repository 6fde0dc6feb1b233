"""Close-up eye video, human and rodent, drawn from nothing but random numbers."""
