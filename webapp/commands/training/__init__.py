"""Commands that make and judge model bundles."""
