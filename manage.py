#!/usr/bin/env python3
"""The one entry point, installed as `clearlumen`."""

from webapp.cli import main

__all__ = ["main"]

if __name__ == "__main__":
    main()
