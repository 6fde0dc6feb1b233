"""The experiments of both papers, and two on fine-tuning. Each is a function from a `Study` to a `Result`."""
