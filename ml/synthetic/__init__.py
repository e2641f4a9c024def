"""Pictures drawn by code, for the demo and for training. Never for evaluation."""
