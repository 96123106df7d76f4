"""Studies and benchmarks, one command each."""
