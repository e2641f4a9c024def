"""Everything that a user waits for, apart from a first analysis."""
