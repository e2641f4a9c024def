"""The settings, the home folder, and the logs. No models here."""
