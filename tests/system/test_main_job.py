"""Orthanc pushes recordings of real frames, gets results back, and a clinician reads them."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.needs import shared
from tests.system.installation import USER, Site
from tests.system.orthanc import Orthanc
from tests.system.portal import sign_in
from tests.webapp.recordings import study_uid

CECUM, CLEAN, DIRTY = "colon/by-class/cecum/*", "colon/nerthus/3/*", "colon/nerthus/0/*"
SCENES = {
    "clean": ("colonoscopy", [f"{CECUM}:10", f"{CLEAN}:240"]),
    "dirty-right": ("colonoscopy", [f"{CECUM}:10", f"{DIRTY}:44", f"{CLEAN}:80"]),
    "capsule": ("capsule", ["capsule/kvasir-capsule/normal-clean-mucosa/*:60"]),
}
VERDICTS = {"clean": "adequate", "dirty-right": "inadequate", "capsule": "indeterminate"}


def make_recording(folder, name):
    procedure, scenes = SCENES[name]
    target = folder / f"{name}.dcm"
    small = ["--size", "480x270", "--fps", "3"] if procedure == "colonoscopy" else []
    command = [sys.executable, shared("tools/make_study.py"), procedure, target, *scenes, *small]
    subprocess.run(command, cwd=shared("data"), check=True)
    return target


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    recordings = {name: make_recording(folder, name) for name in SCENES}
    site = Site(folder)
    with Orthanc().serving(folder, site.node) as orthanc, site.serving():
        site.add_peer(orthanc.peer)
        site.add_user()
        ids = {name: orthanc.upload(path) for name, path in recordings.items()}
        for study in ids.values():
            orthanc.push(study)
        studies = {
            name: site.finished(study_uid(path)) | {"orthanc": ids[name]}
            for name, path in recordings.items()
        }
        yield site, orthanc, studies


def verdicts_in(report):
    meanings = (each.value.lower() for each in report.iterall() if each.keyword == "CodeMeaning")
    return set(meanings) & {"adequate", "inadequate", "indeterminate"}


@pytest.mark.parametrize("name", SCENES)
def test_orthanc_holds_the_report_and_the_segmentation(hospital, name):
    _, orthanc, studies = hospital
    assert studies[name]["state"] == "delivered"
    objects = orthanc.objects(studies[name]["orthanc"])
    assert "SEG" in {each.Modality for each in objects}
    [report] = [each for each in objects if each.Modality == "SR"]
    assert report.VerificationFlag == "UNVERIFIED"
    assert verdicts_in(report) == {VERDICTS[name]}


def test_the_whole_study_sent_again_with_our_results_starts_no_loop(hospital):
    site, orthanc, studies = hospital
    before = site.studies()
    orthanc.push(studies["clean"]["orthanc"])
    assert site.studies() == before


def test_a_clinician_sees_scores_video_evidence_and_trail(hospital, page):
    site, _, studies = hospital
    sign_in(page, site)
    page.get_by_role("row").filter(has_text="Inadequate").get_by_role("link").click()
    assert page.url == f"{site.url}studies/{studies['dirty-right']['id']}/"
    expect(page.get_by_role("region", name="Inadequate")).to_contain_text(
        "right colon scores below"
    )
    expect(page.locator("#segments article")).to_have_count(3)
    frame = page.locator("#worst button").last
    frame.click()
    page.wait_for_function("image => image.naturalWidth", arg=frame.locator("img").element_handle())
    page.wait_for_function("video => video.currentTime", arg=page.wait_for_selector("video"))
    expect(page.get_by_label("Content mask")).to_be_checked()

    trail = page.get_by_role("region", name="Audit trail").get_by_role("row")
    for what, who in [("Received", "ORTHANC"), ("Analysed", "bundle"), ("Delivered", "ORTHANC")]:
        expect(trail.filter(has_text=what)).to_contain_text(who)
    expect(trail.filter(has_text="Viewed")).to_contain_text(USER)

    page.goto(f"{site.url}studies/{studies['capsule']['id']}/")
    expect(page.get_by_role("listitem").filter(has_text="Colon not located:")).to_be_visible()
    expect(page.get_by_role("contentinfo")).to_contain_text("not a cleared medical device")


def test_only_the_analysis_worker_loads_a_network(hospital):
    site, _, _ = hospital
    libraries = {
        role: Path(f"/proc/{pid}/maps").read_text() for role, pid in site.children().items()
    }
    assert [role for role in libraries if "onnxruntime" in libraries[role]] == ["analysis"]
    assert "libavcodec" not in libraries["node"]
