"""Merge the spellings of an endoscopist's name, and undo that."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from clearlumen.wording import person
from ml.errors import InputError
from webapp.quality.models import ImportedSpelling, Merge
from webapp.studies.models import Spelling, Study

_IDS_PER_QUERY = 5000


def study_counts() -> dict[str, int]:
    named = Study.objects.exclude(endoscopist="").order_by().values_list("endoscopist")
    return dict(sorted(named.annotate(Count("id")), key=lambda each: each[0].casefold()))


def in_batches(ids: Sequence[int]) -> Iterator[QuerySet[Study]]:
    """SQLite limits the parameters of a query."""
    for start in range(0, len(ids), _IDS_PER_QUERY):
        yield Study.objects.filter(pk__in=ids[start : start + _IDS_PER_QUERY])


class AlreadyMerged(InputError):
    pass


def refuse_if_merged(spelling: str) -> None:
    if merged := Spelling.objects.filter(text=spelling).first():
        raise AlreadyMerged(f"{spelling} is already merged into {merged.name}.")


@transaction.atomic
def merge(spelling: str, name: str) -> Merge:
    """Studies that arrive later with this spelling get the name too."""
    if spelling == name:
        raise InputError("Choose two different names.")
    if merged := Spelling.objects.filter(text=name).first():
        raise InputError(f"{name} is itself merged into {merged.name}: choose that name.")
    studies = Study.objects.filter(endoscopist=spelling)
    ids = list(studies.select_for_update().values_list("id", flat=True))
    refuse_if_merged(spelling)  # by a request that held the lock
    earlier = Spelling.objects.filter(name=spelling)
    done = Merge.objects.create(
        spelling=spelling,
        name=name,
        earlier_spellings=list(earlier.values_list("text", flat=True)),
        study_ids=ids,
        newest_study_id=Study.objects.aggregate(newest=Max("id", default=0))["newest"],
    )
    studies.update(endoscopist=name)
    earlier.update(name=name)
    Spelling.objects.update_or_create(text=spelling, defaults={"name": name})
    return done


@transaction.atomic
def undo(done: Merge) -> int:
    """Returns how many studies got the spelling back. One that was edited since keeps its edit."""
    if later := Spelling.objects.filter(text=done.name).first():
        raise InputError(f"First undo the merge of {done.name} into {later.name}.")
    spellings = {done.spelling, *done.earlier_spellings}
    since = Study.objects.filter(pk__gt=done.newest_study_id, endoscopist=done.name)
    ids = {pk for pk, header in since.values_list("id", "physician") if person(header) in spellings}
    ids.update(done.study_ids)
    imports = ImportedSpelling.objects.filter(study__endoscopist=done.name)
    imported = dict(imports.values_list("study_id", "text"))
    ids = ids - set(imported) | {pk for pk, text in imported.items() if text in spellings}
    Spelling.objects.filter(text=done.spelling).delete()
    Spelling.objects.filter(text__in=spellings, name=done.name).update(name=done.spelling)
    done.delete()
    return sum(
        batch.filter(endoscopist=done.name).update(endoscopist=done.spelling)
        for batch in in_batches(sorted(ids))
    )
