"""The study page: checking, correcting and signing."""
