"""The size of a synthetic site. The demo reads it at its start, so it loads little."""

from dataclasses import dataclass

from webapp.studies.models import Study


@dataclass(frozen=True)
class Site:
    studies: int
    years: int
    endoscopists: int
    cases: int  # how many different findings each of its two models gives
    signed_share: float
    flawed_share: float = 0  # of studies without a result, and of misspelt endoscopists
    signable: bool = False  # each result has its SR, which takes a few milliseconds


DEMO = Site(studies=1200, years=1, endoscopists=6, cases=30, signed_share=0.97, signable=True)


def reserve_study_ids(site: Site) -> None:
    """Lists are in the order of the IDs, and SQLite never gives out a deleted one again."""
    Study.objects.create(pk=site.studies).delete()
