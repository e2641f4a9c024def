from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.made import make_study
from tests.webapp.uploads.videos import encode, file_all
from webapp.studies.models import Study
from webapp.uploads import views
from webapp.uploads.models import Upload, UploadPart


def test_upload_with_a_correction_a_break_and_a_cancel(browse, plain, video, monkeypatch):
    monkeypatch.setattr(views, "PART_SIZE", plain.stat().st_size // 3 + 1)
    make_study(patient_name="Müller^Zoë", patient_id="P-1")
    page = browse("clinician", expected=["422", "ERR_FAILED"])
    start = page.get_by_role("button", name="Upload", exact=True)
    page.goto("/upload/")
    page.get_by_label("DICOM or video files").set_input_files([plain, video])
    expect(page.get_by_label("Family name")).to_be_visible()
    start.click()
    expect(page.get_by_label("Family name")).to_be_focused()
    expect(page.locator("#id_patient_id_error")).to_contain_text("needs it")
    check_accessibility(page)

    for label, keys in [("Date of the procedure", "11312026"), ("Date of birth", "02301960")]:
        page.get_by_label(label).press_sequentially(keys)
    start.click()
    expect(page.get_by_text("There is no such date")).to_have_count(2)
    assert not Upload.objects.exists()
    page.get_by_label("Date of birth").fill("1960-02-28")
    page.get_by_label("Date of the procedure").fill("2026-11-30")

    page.get_by_label("Find a known patient").fill("zoe")
    page.get_by_label("Müller, Zoë").check()
    page.route("**/from/[1-9]*", lambda route: route.abort(), times=1)
    start.click()
    expect(page.get_by_text("2 of 2 files uploaded.")).to_be_visible()
    file_all()
    expect(page.get_by_role("link", name="Open the study")).to_have_count(2)
    uploaded = Study.objects.filter(origin="uploaded").values_list("patient_id", flat=True)
    assert sorted(uploaded) == ["P-1", "SYNTHETIC-1"]
    check_accessibility(page)

    page.route("**/from/[1-9]*", lambda route: None)  # the second part never arrives
    page.get_by_label("DICOM or video files").set_input_files(video)
    expect(page.get_by_role("progressbar")).to_be_visible()
    start.click()
    expect(page.get_by_role("progressbar")).not_to_have_attribute("value", "0")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("It was cancelled.")).to_be_visible()
    assert Upload.objects.latest("id").stage == "failed" and not UploadPart.objects.exists()


def test_a_procedure_that_lacks_a_video_says_so_and_is_completed_later(browse, plain, tmp_path):
    second = encode(tmp_path / "second.mkv", "mpeg4", count=3)
    page = browse("clinician", expected=["507"])
    page.goto("/upload/")

    def upload_both():
        page.get_by_label("DICOM or video files").set_input_files([plain, second])
        page.get_by_label("Family name").fill("Synthetic")
        page.get_by_label("Patient ID").fill("P-1")
        page.get_by_role("button", name="Upload", exact=True).click()

    def refuse_the_second(route):
        is_second = "second.mkv" in route.request.post_data
        route.fulfill(status=507, json={}) if is_second else route.continue_()

    page.route("**/begin/", refuse_the_second, times=2)
    upload_both()
    expect(page.locator("#outcome")).to_contain_text("Part of the procedure is missing")
    page.reload()
    upload_both()
    expect(page.locator("#outcome")).to_have_text("2 of 2 files uploaded.")
    file_all()
    assert Study.objects.get().instances.count() == 2
