"""The `paper` architecture: each paper's own networks. docs/papers.md lists what we chose."""
