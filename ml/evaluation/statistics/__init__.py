"""Point statistics, their intervals, and the sets of them that answer one question."""
