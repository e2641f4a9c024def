"""Model bundles: their manifest, and the one that is shipped."""
