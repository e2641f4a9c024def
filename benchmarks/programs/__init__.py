"""Programs that the rows start: baselines, and measurements taken from inside a process."""
