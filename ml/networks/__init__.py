"""Each torch architecture, defined once."""
