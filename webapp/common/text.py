"""Text for people, and digests of text."""

import hashlib

from django.utils.text import capfirst


def as_sentence(cause: object) -> str:
    return f"{capfirst(str(cause)).removesuffix('.')}."


def text_digest(text: str) -> str:
    """It has no salt, so of secrets it suits only tokens, which are too long to guess."""
    return hashlib.sha256(text.encode()).hexdigest()
