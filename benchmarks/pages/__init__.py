"""The portal's pages, timed on a large synthetic unit."""
