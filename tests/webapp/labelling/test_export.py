import json
from io import BytesIO
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import av
import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from ml.bundles.bundle import load_bundle
from ml.bundles.seen import seen_by
from ml.datasets.ratings import read_ratings
from ml.datasets.reading import read_sources
from ml.errors import InputError
from tests.webapp.labelling.filmed import IDENTITY, filmed_study, has_text, sign_as
from tests.webapp.made import make_study
from webapp.audit.models import Event
from webapp.jobs.optional import LONGEST_DELAY
from webapp.jobs.registry import handlers
from webapp.labelling import rounds
from webapp.labelling.models import Export, ExportPart, Question, Round
from webapp.labelling.pictures.footage import footage_of
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.labelling.retention import remove_with_video, tidy
from webapp.studies.models import Study

_numbers = count()


def patient_in(split):
    ids = (f"ID-{number}-X" for number in _numbers)
    return next(each for each in ids if Pseudonyms().split(Study(patient_id=each)) == split)


def frames_of(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def test_the_portals_export_is_read_whole_and_names_nobody(
    transactional_db, open_round, ask, work, run, tmp_path, stored
):
    study = sign_as(filmed_study(patient_id=patient_in("train")), (1, 2, 3))
    round_, (anna, ben) = open_round()
    ask(anna, "/labelling/patches/")
    work()
    for kind, value in (("patches", "dirty"), ("frames", "1"), ("cecum", "not-cecum")):
        item = ask(anna, f"/labelling/{kind}/")["items"][0]
        anna.post(item["answer"], {"value": value})
    for clip in round_.clips.all():
        anna.post(f"/labelling/clips/{clip.pk}/", {"value": "2"})
        ben.post(f"/labelling/clips/{clip.pk}/", {"value": "0" if clip.start_s else "skip"})
    ben.post(f"{round_.get_absolute_url()}close/")

    anna.post("/labelling/export/", {"signed": 10, "videos": "on"})
    work()
    export = anna.get("/labelling/export/").context["export"]
    content = anna.get(f"/labelling/export/{export.pk}/").getvalue()
    ZipFile(BytesIO(content)).extractall(out := tmp_path / "export")
    assert Event.objects.filter(action="exported").first().shown() == [study.pk]

    private = [*IDENTITY.values(), study.patient_id, study.uid, *study.result.source_uids]
    private += ["Synthetic", f"{study.performed_on:%Y%m%d}", str(study.performed_on)]
    assert not [text for text in private if text.encode() in content]
    (video,) = out.glob("videos/*")
    pictures = [*frames_of(video), *(np.array(Image.open(each)) for each in out.glob("frames/*"))]
    assert len(pictures) > 90
    assert not any(map(has_text, pictures))

    frames = read_sources([out])
    expert = [frame for frame in frames if frame.bbps_kind == "expert"]
    assert [patch.label for frame in expert for patch in frame.patches] == ["dirty"]
    assert [frame.bbps for frame in expert if frame.bbps] == [{1}]
    assert [len(frame.regions) for frame in expert if frame.regions] == [5]
    assert [min(f.bbps) for f in frames if f.source == "signed"].count(0) == 3
    (signed,) = read_ratings(out / "signed-colonoscopy.csv")
    assert signed.scores == {"signer": {"right": 1, "transverse": 2, "left": 3, "total": 6}}
    (blinded,) = read_ratings(out / "blinded-colonoscopy.csv")
    assert [len(scores) for _, scores in sorted(blinded.scores.items())] == [4, 2]
    assert signed.landmarks_s == blinded.landmarks_s == (0, 6, 12)
    assert len({(each.group, each.split, each.study_key) for each in [*frames, signed]}) == 1

    result = run("evaluate", out, out / "blinded-colonoscopy.csv", "--out", tmp_path / "report")
    assert result.exit_code == 0, result.output
    refit = run("fit-thresholds", out / "signed-colonoscopy.csv", "--out", tmp_path / "refit")
    assert "there are 1 and 2" in refit.stderr  # all three segments were read, and are too few
    found = json.loads(run("analyze", video, "--json", "--landmarks", "0,6,12").stdout)
    assert (found["frames_analysed"], found["total"]) == (90, study.result.findings.total)

    before = len(stored("labelling"))
    anna.post(f"/labelling/export/{export.pk}/delete/")
    assert len(stored("labelling")) == before - 1


def test_a_refit_records_its_studies_and_spares_the_test_patients(db, run, tmp_path):
    studies = [
        sign_as(filmed_study("capsule", patient_id=patient_in(split)), scores)
        for split, scores in [*[("train", (n % 4,)) for n in range(4)], ("validation", (3, 2, 0))]
    ]
    sign_as(filmed_study("capsule", patient_id=patient_in("test")), (2,))
    out, sheet = tmp_path / "export", tmp_path / "export" / "signed-capsule.csv"
    assert run("export-labels", out).exit_code == 0
    assert len(read_ratings(sheet)) == 8
    result = run("fit-forest", sheet, "--out", tmp_path / "ours")
    assert result.exit_code == 0, result.output
    assert seen_by(load_bundle(tmp_path / "ours")) == set(map(Pseudonyms().study_key, studies))
    assert "not empty" in run("export-labels", out).stderr


def test_labels_outlast_the_video_and_an_open_round_stays_secret(
    db, run, open_round, ask, work, tmp_path
):
    assert "nothing to export" in run("export-labels", tmp_path / "none").stderr
    study = filmed_study("capsule")
    round_, (anna, _) = open_round("capsule")
    ask(anna, "/labelling/patches/")
    work()
    anna.post(ask(anna, "/labelling/patches/")["items"][0]["answer"], {"value": "clean"})
    anna.post(ask(anna, round_.get_absolute_url())["items"][0]["answer"], {"value": "2"})

    def sheets(name):
        result = run("export-labels", tmp_path / name)
        return {path.stem for path in (tmp_path / name).glob("*.csv")}, result.stderr

    assert sheets("open")[0] == {"frames", "patches"}
    anna.post(f"{round_.get_absolute_url()}close/")
    assert sheets("closed")[0] == {"frames", "patches", "blinded-capsule"}
    assert len(read_ratings(tmp_path / "closed" / "blinded-capsule.csv")) == 1
    Study.objects.update(video_removed_at=timezone.now())
    remove_with_video(study)
    left, warning = sheets("removed")
    assert (left, "video has been removed" in warning) == ({"frames", "patches"}, True)


def test_a_picture_that_could_identify_someone_keeps_its_video_at_home(
    db, run, client_as, ask, work, tmp_path
):
    sign_as(filmed_study("capsule"), (2,))
    ask(anna := client_as("clinician"), "/labelling/patches/")
    anna.post("/labelling/export/", {"signed": 10, "videos": "on"})
    work()
    download = f"/labelling/export/{Export.objects.get().pk}/"
    assert b"videos/" in anna.get(download).getvalue()
    address = ask(anna, "/labelling/patches/")["items"][0]["answer"]
    anna.post(address, {"value": "identifying"})
    assert b"videos/" not in anna.get(download).getvalue()
    anna.post(address, {"value": ""})
    work()
    assert b"videos/" in anna.get(download).getvalue()
    assert "identify someone" not in anna.get("/labelling/export/").text
    anna.post(address, {"value": "identifying"})
    Question.objects.update(offered_at=None)
    tidy()  # it erases the picture
    assert "could identify someone" in run("export-labels", tmp_path / "out").stderr
    assert not list((tmp_path / "out").iterdir())
    with pytest.raises(InputError, match="No study fits"):
        rounds.open_round(Round(procedure="capsule"), [], rounds.Draw(1))


def test_a_withdrawn_study_leaves_the_pages_the_rounds_and_the_export(
    db, run, open_round, ask, work, tmp_path
):
    sign_as(filmed_study("capsule"), (2,))
    round_, (anna, _) = open_round("capsule")
    ask(anna, "/labelling/patches/")
    work()
    patch = ask(anna, "/labelling/patches/")["items"][0]
    anna.post(patch["answer"], {"value": "clean"})
    (clip,) = ask(anna, round_.get_absolute_url())["items"]
    anna.post("/labelling/export/", {"signed": 10, "videos": "on"})
    work()
    Study.objects.update(voided_at=timezone.now())
    assert "1 study is left out" in anna.get("/labelling/export/").text
    Study.objects.update(state="withdrawn")
    assert not ask(anna, "/labelling/patches/")["items"]
    assert ask(anna, round_.get_absolute_url())["progress"] == "0 of 0 scored"
    assert "has been withdrawn" in anna.get(round_.get_absolute_url()).text
    assert {anna.get(each).status_code for each in (patch["picture"], clip["video"])} == {404}
    content = anna.get(f"/labelling/export/{Export.objects.get().pk}/").getvalue()
    assert not ZipFile(BytesIO(content)).namelist()
    assert "nothing to export" in run("export-labels", tmp_path / "out").stderr


def test_an_export_gives_way_to_a_study_that_has_waited(db, client_as, stored):
    sign_as(filmed_study("capsule"), (2,))
    client_as("clinician").post("/labelling/export/", {"signed": 10, "videos": "on"})
    part = ExportPart.objects.claim_next()
    make_study(state="received", due_at=timezone.now() - LONGEST_DELAY)
    next(each for each in handlers() if each.model is ExportPart).run(part)
    assert (ExportPart.objects.due().get().attempts, stored("labelling")) == (0, [])


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"rot")])
def test_a_damaged_study_does_not_stop_the_others(db, run, objects, tmp_path, damage):
    damaged, _ = (sign_as(filmed_study("capsule"), (2,)) for _ in range(2))
    damage(objects / damaged.instances.get().file.name)
    result = run("export-labels", tmp_path / "out")
    assert (result.exit_code, f"Incomplete: {damaged}" in result.stderr) == (0, True)
    assert len(read_ratings(tmp_path / "out" / "signed-capsule.csv")) == 1


def test_views_from_outside_the_body_are_black(db, tmp_path):
    result = filmed_study().result
    track = result.load_track()
    track.site[:5] = (1, 0, 0)
    result.load_track = lambda: track
    with footage_of(result) as footage:
        footage.write_clip(tmp_path / "clip.mp4", (0, 2), None)
    assert [frame.max() > 20 for frame in frames_of(tmp_path / "clip.mp4")] == [False] * 5 + [
        True
    ] * 5
