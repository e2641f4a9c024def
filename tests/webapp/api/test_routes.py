from functools import partial
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from openapi_spec_validator import validate

from tests.findings import NO_CECUM, WITH_GAPS
from tests.webapp.made import capsule_result, colonoscopy_result, make_study, sign
from tests.webapp.uploads.videos import encode, file_all
from webapp.api.models import Token
from webapp.api.scopes import Scope
from webapp.api.v1 import api
from webapp.audit.models import Event
from webapp.quality.figures import figures
from webapp.quality.selection import Selection
from webapp.studies.models import Study

SCOPE_OF = {
    "get openapi.json": None,
    "get studies": "studies",
    "post studies/search": "studies",
    "get studies/{id}": "studies",
    "get studies/{id}/results": "studies",
    "get studies/{id}/curve": "studies",
    "get changes": "studies",
    "get quality": "quality",
    "post uploads": "upload",
    "get uploads/{id}": "upload",
}


def test_the_schema_is_valid_and_every_route_is_listed_above(client, bearer):
    schema = client.get("/api/v1/openapi.json", headers=bearer("quality")).json()
    validate(schema)
    paths = api.get_openapi_schema()["paths"]
    routes = {f"{verb} {path.removeprefix('/api/v1/')}" for path in paths for verb in paths[path]}
    assert routes == set(SCOPE_OF)


@pytest.mark.parametrize(("route", "needed"), SCOPE_OF.items())
def test_a_route_opens_only_to_its_scope(client_as, bearer, django_user_model, route, needed):
    study = make_study(colonoscopy_result((1, 2, 3)), patient_name="Secret^Sam")
    client = client_as("clinician", "auditor", "administrator")  # a session must count for nothing
    verb, path = route.format(id=study.pk).split()

    def ask(headers):
        return client.generic(
            verb.upper(), f"/api/v1/{path}", "{}", "application/json", headers=headers
        )

    assert ask({}).status_code == ask({"Authorization": "Bearer clt_wrong"}).status_code == 401
    for scope in Scope.values:
        answer = ask(bearer(scope))
        assert (answer.status_code not in (401, 403)) == (needed in (scope, None))
        assert scope == "studies" or "Secret" not in answer.text
    for ending in ("revoked_at", "expires_at"):
        headers = bearer(*Scope.values)
        Token.objects.update(**{ending: timezone.now()})
        assert ask(headers).status_code == 401
    headers, owner = bearer(*Scope.values), django_user_model.objects.filter(username="owner")
    owner.update(roles=[])
    assert ask(headers).status_code == 403
    owner.update(roles=["clinician", "auditor"], is_active=False)
    assert ask(headers).status_code == 401
    assert Event.objects.filter(action="denied", actor="owner").exists()


def test_studies_are_filtered_searched_and_paged(client, bearer):
    first = make_study(colonoscopy_result((1, 2, 3)), patient_name="Müller^Zoë", patient_id="7")
    second, third = make_study(state="failed"), make_study()
    headers = bearer("studies")

    def ids(page):
        return [study["id"] for study in page["studies"]], page["next"]

    def listed(**query):
        return ids(client.get("/api/v1/studies", query, headers=headers).json())

    def search(**body):
        return client.post("/api/v1/studies/search", body, "application/json", headers=headers)

    assert listed(limit=2) == ([third.pk, second.pk], second.pk)
    assert listed(limit=2, before=second.pk) == listed(needs_review=True) == ([first.pk], None)
    assert listed(state="failed", since="2020-01-01") == ([second.pk], None)
    assert ids(search(text="zoe muller", patient_id="7").json()) == ([first.pk], None)
    assert "patient_id" in search(patient_id="\0").json()["detail"]
    assert Event.objects.filter(actor="owner", action__in=["listed", "searched"]).count() == 5
    assert Event.objects.get(action="searched").shown() == [first.pk]


@pytest.mark.parametrize(
    ("address", "body", "name"),
    [
        ("studies?patient_id=7", None, "patient_id"),
        ("studies?verdict=adequate&verdict=inadequate", None, "verdict"),
        ("studies/search", {"patientId": "7"}, "patientId"),
        ("studies/search?patient_id=7", {}, "patient_id"),
        ("quality?since=2026-01-01", None, "since"),
    ],
)
def test_a_filter_is_never_ignored(client, bearer, address, body, name):
    ask = client.get if body is None else partial(client.post, content_type="application/json")
    answer = ask(f"/api/v1/{address}", body, headers=bearer("studies", "quality"))
    assert (answer.status_code, answer.json()["detail"].split(":")[0]) == (422, name)


def test_gaps_reason_codes_and_questions(client, bearer):
    track, headers = colonoscopy_result((1, 2, 3))[0], bearer("studies")
    partial_study = sign(
        make_study((track, WITH_GAPS)), corrections_json={"gaps_acknowledged": True}
    )
    undecided = make_study((track, NO_CECUM))

    def read(study, part=""):
        return client.get(f"/api/v1/studies/{study.pk}{part}", headers=headers).json()

    assert read(partial_study).items() >= {"gaps": 2, "inspection_s": 395}.items()
    [signed] = read(partial_study, "/results")["signed"]
    assert signed["gaps_acknowledged"] and signed["findings"]["gaps"][0]["length_s"] == 31
    assert read(undecided).items() >= {"whole": 2, "right": None, "needs_review": True}.items()
    findings = read(undecided, "/results")["automatic"]["findings"]
    assert (findings["reason_codes"], findings["questions"][0]["time_s"]) == (["no-cecum"], 11)


def test_a_video_that_fails_after_the_signature_needs_review(
    client, bearer, push, work, video, second_video
):
    study, headers = push(video), bearer("studies")
    work()
    study.refresh_from_db()
    sign(study)

    def waiting():
        page = client.get("/api/v1/studies?needs_review=true", headers=headers).json()
        return [each["needs_review"] for each in page["studies"]]

    assert waiting() == []
    push(second_video)
    assert waiting() == [True]
    late = study.instances.latest("id").file
    Path(late.path).write_bytes(Path(late.path).read_bytes()[: late.size // 2])
    work()
    assert waiting() == [True]


def test_a_withdrawn_study_is_listed_only_on_request_and_has_no_result(client, bearer):
    study, headers = sign(make_study(colonoscopy_result((1, 2, 3)))), bearer("studies")
    Study.objects.update(state="withdrawn", result=None, report=None)

    def read(address):
        return client.get(f"/api/v1/{address}", headers=headers).json()

    assert read("studies")["studies"] == []
    assert [each["id"] for each in read("studies?state=withdrawn")["studies"]] == [study.pk]
    assert read(f"studies/{study.pk}/results") == {"automatic": None, "signed": []}


def test_results_keep_the_automatic_beside_the_signed(client, bearer):
    study = sign(make_study(colonoscopy_result((1, 2, 3))), colonoscopy_result((2, 2, 3))[1])
    headers, address = bearer("studies"), f"/api/v1/studies/{study.pk}"
    summary = client.get(address, headers=headers).json()
    results = client.get(f"{address}/results", headers=headers).json()
    curve = client.get(f"{address}/curve", headers=headers).json()
    assert (summary["verdict"], summary["total"], summary["needs_review"]) == ("adequate", 7, False)
    assert results["automatic"]["findings"] == study.result.findings_json
    assert [each["findings"] for each in results["signed"]] == [study.report.findings_json]
    assert curve["bbps"][::300] == [0, 1, 2, 3] and curve["time_s"][5] == 1
    assert study.events.filter(action="viewed", actor="owner").count() == 3


def test_a_capsule_and_a_study_without_a_result(client, bearer):
    capsule, bare = make_study(capsule_result(np.full(3, 0.8))), make_study(state="received")
    headers = bearer("studies")

    def get(study, what):
        return client.get(f"/api/v1/studies/{study.pk}/{what}", headers=headers)

    curve = get(capsule, "curve").json()
    assert (curve["visibility"], curve["bbps"]) == ([0.8] * 3, None)
    assert get(capsule, "results").json()["automatic"]["findings"] == capsule.result.findings_json
    assert get(bare, "results").json() == {"automatic": None, "signed": []}
    assert get(bare, "curve").status_code == 404


def test_quality_gives_the_figures_of_the_pages(client, bearer):
    sign(make_study(colonoscopy_result((1, 2, 3)), unit="North"))
    make_study(colonoscopy_result((3, 3, 3)), unit="South")
    headers = bearer("quality")
    answer = client.get("/api/v1/quality?unit=North", headers=headers).json()
    assert answer == figures(Selection(unit="North")).model_dump(mode="json")
    assert answer != figures(Selection()).model_dump(mode="json")
    assert client.get("/api/v1/quality?unit=%00", headers=headers).status_code == 422
    assert Event.objects.filter(action="quality-viewed", actor="owner").count() == 1


@pytest.mark.django_db(transaction=True)
def test_upload(client, bearer, video, tmp_path):
    headers = bearer("upload")

    def post(path, **fields):
        file = SimpleUploadedFile(path.name, path.read_bytes())
        return client.post("/api/v1/uploads", {"file": file, **fields}, headers=headers)

    plain = encode(tmp_path / "a.mkv", "mpeg4")
    assert "patient_id" in post(plain).json()["detail"]
    answers = [post(video), post(plain, family_name="Ito", patient_id="9", birth_date="1960-01-02")]
    assert [each.status_code for each in answers] == [202, 202]
    file_all()
    address = f"/api/v1/uploads/{answers[1].json()['id']}"
    study = Study.objects.get(pk=client.get(address, headers=headers).json()["study_id"])
    assert (study.patient_id, study.patient_birth_date.year, study.origin) == (
        "9",
        1960,
        "uploaded",
    )
    assert client.get(address, headers=bearer("upload", owner="other")).status_code == 404
