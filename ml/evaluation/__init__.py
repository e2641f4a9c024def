"""Agreement statistics and reports."""
