"""Benchmarks, their scorers and the harness that runs them. None of it ships in the package."""
