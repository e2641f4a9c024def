"""Studies that come through the portal."""
