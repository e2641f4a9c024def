"""How the `fast` architecture is trained."""
