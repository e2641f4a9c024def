"""Managing peers: their settings, what waits for them, and Storage Commitment."""
