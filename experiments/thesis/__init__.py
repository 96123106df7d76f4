"""The published method, run again."""
