"""The `paper` architecture: each paper's own networks. See docs/reference/papers.md."""
