"""Bringing a bundle into use: the administrator's pages, comparisons and re-analyses."""
