"""The release number, which every run records."""

__version__ = "0.3.0"
