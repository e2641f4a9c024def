"""The archives that may send studies and that get results back."""
