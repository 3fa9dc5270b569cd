"""The advice suite as a benchmark, with its rivals. Run `python -m benchmarks.advice`."""
