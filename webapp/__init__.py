"""The portal, the workers and the commands."""
