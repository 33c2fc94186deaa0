"""Comparand beside its fastest peers. Run with `python -m benchmarks`."""
