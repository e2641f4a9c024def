"""Studies whose frames show their own numbers, with invented scores and masks that tell them."""

from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
from django.core.files.base import ContentFile
from pydicom import uid

from ml.bundles.manifest import CapsuleRules, ColonoscopyRules
from ml.pipeline.masks import SIDE, MaskWriter, pack
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.track import Track
from tests.dicom_node import objects
from tests.ml.video.numbered import HEIGHT, WIDTH, numbered_frame, write_numbered
from tests.webapp.made import BUNDLE, make_study, track_of
from tests.webapp.queues import run_delivery_queue
from webapp.playback import jobs
from webapp.playback.models import Playback

BOX = (0.2, 0.5, 1.0, 1.0)
STRIPES = 8


def video_object(stream, fragment=1000):
    pixels = objects.encapsulated(objects.split(stream, fragment))
    return objects.dataset(Rows=HEIGHT, Columns=WIDTH, PixelData=pixels)


def frames_object(count, syntax=uid.JPEGBaseline8Bit, corrupt=()):
    frames = [numbered_frame(number) for number in range(1, count + 1)]
    layout = {"Rows": HEIGHT, "Columns": WIDTH, "NumberOfFrames": count, "FrameTime": 500}
    if not syntax.is_compressed:
        return objects.dataset(syntax, PixelData=np.stack(frames).tobytes(), **layout)
    jpegs = [b"\xff\xd8\xff!" if n in corrupt else objects.jpeg(f) for n, f in enumerate(frames, 1)]
    layout["PhotometricInterpretation"] = "YBR_FULL_422"
    return objects.dataset(syntax, PixelData=objects.encapsulated(jpegs), **layout)


def colonoscopy(*datasets, frames=100, **fields):
    """Videos of 25 frames a second, end to end. Every fifth frame is analysed."""
    numbers = np.arange(1, frames, 5, dtype=np.int32)
    scores = numbers * 4 // frames
    one = replace(track_of((scores + 1) / 4, scores), frame_number=numbers)
    track = _merged([one] * len(datasets), frames / 25)
    landmarks = tuple(track.duration_s * share for share in (0.25, 0.5, 0.75))
    findings = score_colonoscopy(track, ColonoscopyRules(), BUNDLE, landmarks)
    return _stored(datasets, track, findings, **fields)


def capsule_in(form, folder, count):
    """A capsule study whose frames are JPEGs, or an H.264 video."""
    if form == "frames":
        return capsule(frames_object(count), frames=count)
    return capsule(video_object(write_numbered(folder, form, count).read_bytes()), frames=count)


def capsule(*datasets, frames=40, **fields):
    """A frame every 10 s from each camera, the second 5 s after the first."""
    track = _merged([track_of(np.linspace(0.3, 1, frames), step_s=10)] * len(datasets), 5)
    return _stored(datasets, track, score_capsule(track, CapsuleRules(), BUNDLE), **fields)


def prepare_ahead():
    """As the delivery worker does, until nothing is left."""
    while jobs.ask_ahead() or Playback.objects.due().exists():
        run_delivery_queue()


def stripe_on(image):
    """Which stripe of the box is tinted: its frame's number modulo STRIPES, or None."""
    row = cv2.resize(image, (WIDTH, HEIGHT))[HEIGHT * 3 // 4, round(BOX[0] * WIDTH) :, 2]
    tinted = np.flatnonzero(np.median(row.reshape(STRIPES, -1), axis=1) > 100).tolist()
    assert len(tinted) <= 1
    return tinted[0] if tinted else None


def _stored(datasets, track, findings, **fields):
    study = make_study((track, findings), **fields)
    for dataset in datasets:
        dataset.save_as(written := BytesIO(), enforce_file_format=True)
        file = ContentFile(written.getvalue(), f"{dataset.SOPInstanceUID}.dcm")
        study.instances.create(uid=dataset.SOPInstanceUID, kind="video", file=file, size=0)
    study.result.source_uids = [dataset.SOPInstanceUID for dataset in datasets]
    study.result.masks_file = ContentFile(_masks(track), "masks.zip")
    study.result.save()
    return study


def _merged(tracks, apart_s):
    return Track.merged(
        [
            replace(each, time_s=each.time_s + n * apart_s, recording=each.recording + n)
            for n, each in enumerate(tracks)
        ]
    )


def _masks(track):
    writer = MaskWriter()
    stripes = np.tile(np.arange(SIDE) * STRIPES // SIDE, (SIDE, 1))
    for recording in np.unique(track.recording):
        writer.start_recording(BOX)
        for number in track.frame_number[track.recording == recording]:
            writer.add(pack(stripes[np.newaxis] == number % STRIPES))
    return writer.finish()
