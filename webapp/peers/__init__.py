"""The archives that may send studies and that get results back, and how to reach them."""
