"""Step 1: keep what arrives, and tell when a study is ready for its analysis."""

from webapp.studies.intake.receiving import Sender, receive

__all__ = ["Sender", "receive"]
