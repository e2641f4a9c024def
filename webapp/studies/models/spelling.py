from django.db import models


class Spelling(models.Model):
    """One way in which headers write an endoscopist's name."""

    text = models.TextField(unique=True)
    name = models.TextField()

    def __str__(self) -> str:
        return f"spelling {self.pk}"
