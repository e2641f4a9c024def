"""From a track to a verdict. Pure functions over arrays: no network runs here."""
