"""Small synthetic recordings, as DICOM."""

from itertools import islice

import av
import cv2
import numpy as np
from pydicom import dcmread, encaps
from pydicom.uid import VLEndoscopicImageStorage, generate_uid

from clearlumen.plain_video import wrap_video
from dicom_node.objects.wrapping import StudyDetails, wrap_jpeg_frames
from ml.synthetic.studies import capsule_frames, colonoscopy_frames

FPS = 5
PATIENT = {"patient_name": "Synthetic^One", "patient_id": "SYNTHETIC-1"}


def write_video(path, pictures):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "ultrafast"})
        stream.width, stream.height, stream.pix_fmt = 320, 240, "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def colonoscopy(path, seconds=2, scores=(3, 3, 3)):
    return _wrap(path, islice(colonoscopy_frames(scores, FPS), seconds * FPS))


def black_video(path, seconds=8):
    return _wrap(path, [np.zeros((240, 320, 3), np.uint8)] * (seconds * FPS))


def _wrap(path, pictures):
    video = write_video(path.with_suffix(".mp4"), pictures)
    wrap_video(video, path, StudyDetails(description="Colonoscopy", **PATIENT))
    return edited(path, path, StudyInstanceUID=generate_uid(), SOPInstanceUID=generate_uid())


def capsule(path, frames=12):
    jpegs = [cv2.imencode(".jpg", each[..., ::-1])[1].tobytes() for each in capsule_frames(frames)]
    details = StudyDetails(description="Colon capsule endoscopy", **PATIENT)
    wrap_jpeg_frames(jpegs, path, details, frame_time_s=1)
    return edited(path, path, StudyInstanceUID=generate_uid(), SOPInstanceUID=generate_uid())


def single_images(whole, folder):
    """The frames of a capsule recording, one to a file, under names that are in no order."""
    dataset, paths = dcmread(whole), []
    frames = encaps.generate_frames(dataset.PixelData, number_of_frames=dataset.NumberOfFrames)
    del dataset.NumberOfFrames, dataset.FrameTime, dataset.FrameIncrementPointer
    dataset.SOPClassUID = VLEndoscopicImageStorage
    for number, frame in enumerate(list(frames), 1):
        dataset.SOPInstanceUID, dataset.InstanceNumber = f"1.2.{number}", number
        dataset.ContentTime = f"12{number // 60:02}{number % 60:02}"
        dataset.PixelData = encaps.encapsulate([frame])
        paths.append(folder / f"{number * 37 % 100}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


def still(path, **changes):
    changes |= {"SOPClassUID": VLEndoscopicImageStorage, "StudyDescription": "Colonoscopy"}
    return edited(capsule(path, 1), path, NumberOfFrames=None, **changes)


def edited(source, target, **changes):
    """A copy with other header values. None removes one."""
    dataset = dcmread(source)
    for keyword, value in changes.items():
        if value is None:
            dataset.pop(keyword, None)
        else:
            setattr(dataset, keyword, value)
    dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
    dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
    dataset.save_as(target)
    return target


def damaged(source, target, how):
    """Sound DICOM around an unsound stream."""
    stream = source.with_suffix(".mp4").read_bytes()
    pixels = {
        "corrupt": encaps.encapsulate([np.random.default_rng(0).bytes(4096)], has_bot=False),
        "truncated": encaps.encapsulate([stream[: len(stream) // 2]], has_bot=False),
        "empty": encaps.itemize_fragment(b"") * 2,
    }
    return edited(source, target, PixelData=pixels[how])


def uids(path):
    dataset = dcmread(path, stop_before_pixels=True)
    return {"StudyInstanceUID": dataset.StudyInstanceUID, "SOPInstanceUID": dataset.SOPInstanceUID}


def study_uid(path):
    return uids(path)["StudyInstanceUID"]
