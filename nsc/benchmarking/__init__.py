"""Benchmarks run through the pipeline, beside their baselines."""
