"""Run a model bundle on the CPU or on CUDA."""
