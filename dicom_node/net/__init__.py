"""Associations, TLS, and the spool that receives objects."""
