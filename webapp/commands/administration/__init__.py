"""Commands that manage what an installation holds."""
