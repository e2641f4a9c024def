"""The model bundles that this site knows."""
