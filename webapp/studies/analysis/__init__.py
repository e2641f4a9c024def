"""Steps 2 and 3: from a study's stored objects to its result."""
