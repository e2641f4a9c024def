"""Train each paper's own networks, one after another."""
