from importlib import import_module
from io import BytesIO
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from PIL import Image

from ml.synthetic.bowel import draw_colon
from ml.video.pictures.field import WHOLE_FRAME
from ml.video.pictures.picture import Picture
from tests.webapp.labelling.filmed import TEXT, filmed_study, has_text, sign_as
from webapp.labelling.models import Export, Still
from webapp.labelling.pictures import blanking
from webapp.labelling.pictures.footage import footage_of
from webapp.studies.pictures import as_jpeg

upgrade = import_module("webapp.labelling.migrations.0003_search_stored_pictures").owe_a_search


def lettered(text):
    frame = draw_colon(np.random.default_rng(1), 240, 3).pixels.copy()
    return cv2.putText(frame, text, (30, 120), cv2.FONT_HERSHEY_SIMPLEX, 0.5, TEXT)


@pytest.mark.parametrize("text", ["ROE, JANE 1961-04-12", "LI WU"])
def test_text_in_a_single_frame_is_blanked(text):
    frames = [lettered(""), lettered(text), lettered("")]
    pictures = list(blanking.blanked(frames, WHOLE_FRAME))
    assert has_text(frames[1])
    assert not any(has_text(each.pixels) for each in pictures)
    assert all(each.inside.mean() > 0.8 for each in pictures)


def test_each_frame_loses_the_text_of_its_neighbours_too(monkeypatch):
    frames = [np.full((8, 8, 3), 100 + n, np.uint8) for n in range(5)]
    monkeypatch.setattr(blanking, "find_text", lambda frame: frame[..., 0] == 102)
    kept = [each.pixels.any() for each in blanking.blanked(frames, WHOLE_FRAME)]
    assert kept == [True, False, False, False, True]


def test_a_frame_is_searched_again_only_if_a_pixel_has_changed(monkeypatch):
    def find_text(frame):
        searched.append(frame)
        return np.full(frame.shape[:2], frame[0, 0, 0] == 101)

    searched, frames = [], [np.full((8, 8, 3), 100, np.uint8) for _ in range(7)]
    frames[3][0, 0, 0] = 101
    monkeypatch.setattr(blanking, "find_text", find_text)
    kept = [each.pixels.any() for each in blanking.blanked(frames, WHOLE_FRAME)]
    assert (kept, len(searched)) == ([True, True, False, False, False, True, True], 3)


def test_of_the_frames_left_black_only_the_neighbours_of_the_others_are_read(db, monkeypatch):
    def pictures(recording, numbers):
        read.extend(numbers)
        return (Picture(np.full((4, 4, 3), n, np.uint8), None) for n in numbers)

    read = []
    with footage_of(filmed_study().result) as footage:
        monkeypatch.setattr(footage, "_pictures", pictures)
        rows, numbers = np.arange(len(footage.track)), footage.track.frame_number
        footage.shown = np.isin(rows, [5, 6, 12])
        levels = [image.max() for _, image in footage._timed(0, rows >= 0, smooth=False)]
    assert read == numbers[[0, 4, 5, 6, 7, 11, 12, 13]].tolist()
    assert levels == (numbers * footage.shown).tolist()


@pytest.mark.parametrize("first", ["worker", "command"])
def test_a_stored_picture_is_searched_before_it_is_shown_or_exported(
    transactional_db, client_as, ask, work, run, stored, tmp_path, first
):
    study, anna = filmed_study("capsule"), client_as("clinician")
    study.excluded = True  # so that no new pictures are cut from it
    study.save()
    file = ContentFile(as_jpeg(lettered("LI WU")), "labelling/old.jpg")
    still = study.stills.create(procedure="colonoscopy", file=file)
    answered = still.questions.create(kind="frames", doubt=1)
    anna.post(f"/labelling/questions/{answered.pk}/", {"value": "3"})
    clear, _ = (
        still.questions.create(kind="patches", box=(40, top, 80, top + 40), doubt=1)
        for top in (180, 100)
    )
    upgrade(apps, None)
    address, waiting = f"/labelling/pictures/{still.pk}/", ask(anna, "/labelling/patches/")
    assert (anna.get(address).status_code, waiting["items"], waiting["preparing"]) == (
        404,
        [],
        True,
    )
    if first == "worker":
        work()
    run("export-labels", tmp_path / "out")
    (exported,) = tmp_path.glob("out/frames/*")
    for picture in (exported, BytesIO(anna.get(address).getvalue())):
        assert not has_text(np.array(Image.open(picture)))
    assert [item["id"] for item in ask(anna, "/labelling/patches/")["items"]] == [clear.pk]
    assert [path.name for path in stored("labelling")] == [
        Still.objects.get().file.name.split("/")[-1]
    ]


def test_stored_clips_and_exports_are_made_again(transactional_db, open_round, ask, work, stored):
    sign_as(filmed_study("capsule"), (2,))
    round_, (anna, _) = open_round("capsule")
    anna.post("/labelling/export/", {"signed": 10, "videos": "on"})
    work()
    before, download = set(stored("labelling")), f"/labelling/export/{Export.objects.get().pk}/"
    video = ask(anna, round_.get_absolute_url())["items"][0]["video"]
    upgrade(apps, None)
    assert (anna.get(video).status_code, anna.get(download).status_code) == (404, 302)
    work()
    assert len(set(stored("labelling")) - before) == len(stored("labelling")) == 2
    assert anna.get(video).status_code == 200
    assert len(ZipFile(BytesIO(anna.get(download).getvalue())).namelist()) == 2
