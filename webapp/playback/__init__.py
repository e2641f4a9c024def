"""Video, masks and the timeline, for the browser."""
