"""Speed and memory, each figure beside its baseline: `python -m benchmarks`."""
