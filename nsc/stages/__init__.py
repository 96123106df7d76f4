"""The stages of the pipeline, each driven by the settings."""
