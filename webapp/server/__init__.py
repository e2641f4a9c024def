"""The processes of `serve`, and their health."""
