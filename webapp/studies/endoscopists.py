"""One name for each endoscopist, however headers spell it."""

from clearlumen.wording import person
from webapp.studies.models import Spelling


def endoscopist_named(physician: str) -> str:
    spelling = Spelling.objects.filter(text=person(physician)).first()
    return spelling.name if spelling else person(physician)


def merged_names() -> dict[str, str]:
    return dict(Spelling.objects.values_list("text", "name"))
