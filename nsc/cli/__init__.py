"""Shared code of the commands: Hydra configs, jobs, console output and error messages."""
