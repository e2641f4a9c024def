"""One pass from frames to a track, and the evidence for it."""
