from django.db import models

from clearlumen.wording import person


class Spelling(models.Model):
    """One way in which headers write an endoscopist's name."""

    text = models.TextField(unique=True)
    name = models.TextField()

    def __str__(self) -> str:
        return f"spelling {self.pk}"


def endoscopist_named(physician: str) -> str:
    spelling = Spelling.objects.filter(text=person(physician)).first()
    return spelling.name if spelling else person(physician)


def merged_names() -> dict[str, str]:
    return dict(Spelling.objects.values_list("text", "name"))
