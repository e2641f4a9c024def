"""The known spelling of an endoscopist whom a spreadsheet names in another way."""

from collections import Counter, defaultdict

from django.db.models import Count

from clearlumen.wording import person
from ml.sheets import tidy
from webapp.studies.models import Study
from webapp.studies.models.spelling import merged_names
from webapp.studies.search import words


class Spellings:
    """Case, accents and punctuation do not count, and `Given Family` is `Family, Given`."""

    def __init__(self) -> None:
        self._in_headers: Counter[str] = Counter()
        self._in_studies: Counter[str] = Counter()
        named = Study.objects.order_by().values_list("endoscopist", "physician")
        for name, physician, count in named.annotate(Count("id")):
            self._in_headers[person(physician)] += count
            self._in_studies[name] += count
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in sorted({*self._in_studies, *merged_names()} - {""}):
            self._add(name)

    def of(self, text: str) -> str:
        """A name that is new is known from then on."""
        name = person(text) if "^" in text else text
        if not self._alike[_folded(name)]:
            self._add(name)
        # Later studies will come with the header's spelling, so it goes before a commoner one.
        return max(
            self._alike[_folded(name)],
            key=lambda known: (
                tidy(known) == tidy(name),
                self._in_headers[known],
                self._in_studies[known],
            ),
        )

    def _add(self, name: str) -> None:
        family, _, given = name.partition(",")
        for form in (name, f"{family} {given}", f"{given} {family}"):
            self._alike[_folded(form)].append(name)


def _folded(name: str) -> str:
    """The comma stays, since `Thomas, James` is not `James, Thomas`."""
    return ",".join("".join(words(part)) or tidy(part) for part in name.split(","))
