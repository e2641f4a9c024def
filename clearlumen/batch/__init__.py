"""Many recordings in one run: finding them, keeping their analyses, and the table."""
