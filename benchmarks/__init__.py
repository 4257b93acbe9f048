"""Measures error rates by simulation, and speed beside peers. Run `python -m benchmarks`."""
