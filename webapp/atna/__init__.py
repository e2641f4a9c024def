"""Forwarding to a hospital's audit record repository, as IHE ATNA asks."""
