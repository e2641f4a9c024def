"""Synthetic history, for the demo and the benchmarks. It names no person, real or invented."""
