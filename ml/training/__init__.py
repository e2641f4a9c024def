"""Data sets, losses, the training loop and export."""
