import pytest

from tests.webapp.made import make_study
from webapp.accounts.roles import Role
from webapp.audit.models import Event
from webapp.quality.models import Merge
from webapp.quality.suggestions import suggestions
from webapp.studies.models import Spelling, Study
from webapp.studies.models.spelling import endoscopist_named


def arrive(physician):
    return make_study(physician=physician, endoscopist=endoscopist_named(physician))


def names():
    return list(Study.objects.order_by("id").values_list("endoscopist", flat=True))


@pytest.fixture
def post(client_as):
    client = client_as(Role.ADMINISTRATOR)
    return lambda path="", **data: client.post(f"/quality/endoscopists/{path}", data, follow=True)


def test_a_chain_of_merges_covers_later_studies_and_is_undone_step_by_step(post):
    for physician in ("ITO^M", "Ito^M", "Ito^Mei"):
        arrive(physician)
    post(spelling="ITO, M", name="Ito, M")
    post(spelling="Ito, M", name="Ito, Mei")
    arrive("ITO^M")
    arrive("Ito^Mei")
    assert names() == ["Ito, Mei"] * 5
    second, first = Merge.objects.all()
    assert "First undo the merge of Ito, M into Ito, Mei" in post(f"undo/{first.pk}/").text
    post(f"undo/{second.pk}/")
    assert names() == ["Ito, M", "Ito, M", "Ito, Mei", "Ito, M", "Ito, Mei"]
    post(f"undo/{first.pk}/")
    assert names() == ["ITO, M", "Ito, M", "Ito, Mei", "ITO, M", "Ito, Mei"]
    assert not Spelling.objects.exists()
    events = Event.objects.filter(action="setting-changed").order_by("id")
    assert len(events) == 4
    assert (events[0].old, events[0].new) == ({"endoscopist": "ITO, M"}, {"endoscopist": "Ito, M"})


def test_undoing_keeps_a_later_edit(post):
    edited, _ = arrive("A"), arrive("B")
    post(spelling="A", name="B")
    Study.objects.filter(pk=edited.pk).update(endoscopist="C")
    post(f"undo/{Merge.objects.get().pk}/")
    assert names() == ["C", "B"]


def test_merge_and_undo_from_a_stale_tab_end_in_a_message(client_as):
    arrive("A"), arrive("B")
    client, page = client_as(Role.ADMINISTRATOR), "/quality/endoscopists/"

    def twice(address, **fields):
        for tab in "12":
            sent = fields | {"csrfmiddlewaretoken": tab * 64}
            answer = client.post(address, sent, follow=True, headers={"Referer": page})
        assert answer.status_code == 200
        return answer.text

    assert "A is already merged into B" in twice(page, spelling="A", name="B")
    assert "no longer there" in twice(f"{page}undo/{Merge.objects.get().pk}/")
    assert names() == ["A", "B"]


def test_a_merge_that_makes_no_sense_is_refused(post):
    arrive("A")
    assert "two different names" in post(spelling="A", name="A").text
    assert "No study has this name" in post(spelling="A", name="B").text
    assert not Merge.objects.exists()


@pytest.mark.parametrize(
    ("other", "is_alike"),
    [
        ("MÜLLER, JÖRG", True),
        ("Dr. Jorg Muller", True),
        ("Mueller, Jörg", True),
        ("Müller, J.", True),
        ("Müller", True),
        ("Müller, Jörg Peter", True),
        ("Müller, Anna", False),
        ("Müller, A", False),
        ("Meier, Jörg", False),
        ("Dr.", False),
    ],
)
def test_suggestions(other, is_alike):
    found = [each[:2] for each in suggestions({"Müller, Jörg": 90, other: 2})]
    assert found == [(other, "Müller, Jörg")] * is_alike


def test_suggestions_lead_straight_to_the_usual_spelling():
    found = suggestions({"Ito, Mei": 90, "ITO, MEI": 3, "Ito, M": 2})
    assert [each.name for each in found] == ["Ito, Mei"] * 2
