"""The life of a study, and its pages."""
