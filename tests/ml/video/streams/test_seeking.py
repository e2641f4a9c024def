from itertools import chain

import av
import numpy as np
import pytest

from ml.errors import RecordingError
from ml.video.encoding import cut_out, encode
from ml.video.pictures.field import WHOLE_FRAME
from ml.video.recording import FrameSequence, video_file
from ml.video.streams import seeking
from ml.video.video_reader import open_reader
from tests.ml.video.numbered import KINDS, number_on, numbered_frame, write_numbered

NUMBERS = [1, 2, 11, 12, 13, 24, 47, 48, 49, 50, 71, 86, 99, 100]


@pytest.mark.parametrize("kind", KINDS)
def test_each_number_gives_its_own_frame(tmp_path, kind):
    reader = open_reader(video_file(write_numbered(tmp_path, kind)))
    assert reader.count == 100
    alone = [number_on(image) for n in NUMBERS for _, image in reader.images([n])]
    together = [(n, number_on(image)) for n, image in reader.images(NUMBERS[::-1])]
    assert alone == NUMBERS
    assert together == [(n, n) for n in NUMBERS]


@pytest.mark.parametrize("kind", ["h264.ts", "h264-open.ts", "mpeg2-interlaced.ts"])
def test_a_capture_that_starts_late_is_numbered_as_the_analysis_numbers_it(tmp_path, kind):
    path = write_numbered(tmp_path, kind)
    whole = path.read_bytes()
    path.write_bytes(whole[len(whole) // 4 // 188 * 188 :])
    reader = open_reader(video_file(path))
    reader.check()
    samples = chain.from_iterable(reader.pieces(WHOLE_FRAME, 160, 5, 8))
    analysed = {each.frame_number: number_on(each.picture) for each in samples}
    assert analysed[1] > 1
    assert {
        n: number_on(image) for one in analysed for n, image in reader.images([one])
    } == analysed


@pytest.mark.parametrize("kind", ["h264.mp4", "h264-open.ts", "interlaced.ts", "bare.hevc"])
def test_a_late_frame_is_reached_without_decoding_the_rest(tmp_path, monkeypatch, kind):
    reader, fed = open_reader(video_file(write_numbered(tmp_path, kind, 300))), []
    decoded = seeking.decoded
    monkeypatch.setattr(
        seeking, "decoded", lambda stream, all: decoded(stream, (fed.append(p) or p for p in all))
    )
    assert [number_on(image) for _, image in reader.images([250])] == [250]
    assert len(fed) < 60


@pytest.mark.parametrize("number", [0, 31])
def test_a_frame_that_is_not_there_is_named(tmp_path, number):
    sequence = FrameSequence(lambda index: numbered_frame(index + 1), range(30))
    for recording in (sequence, video_file(write_numbered(tmp_path, "h264.mp4", 30))):
        with pytest.raises(RecordingError, match=f"no frame {number}"):
            list(open_reader(recording).images([number]))


def test_a_clip_shows_the_picture_alone_at_the_times_given(tmp_path):
    def read(index):
        frame = np.zeros((240, 400, 3), np.uint8)
        frame[20:220, 180:380] = 120 + 10 * index, 60, 50
        frame[30:36, 20:120] = 255  # a name in the side panel
        return frame

    reader = open_reader(FrameSequence(read, range(10)))
    field = reader.find_field()
    pictures = [cut_out(image, field, 720).pixels for _, image in reader.images([2, 3, 9])]
    given = [av.VideoFrame.from_ndarray(picture, "rgb24") for picture in pictures]
    encode(given, [0, 0.5, 3], pictures[0].shape[:2], tmp_path / "clip.mp4")
    with av.open(tmp_path / "clip.mp4") as clip:
        frames = list(clip.decode(video=0))
    images = [frame.to_ndarray(format="rgb24") for frame in frames]
    assert [frame.time for frame in frames] == [0, 0.5, 3]
    assert {image.shape for image in images} == {(200, 200, 3)}
    assert [image[100, 100, 0] for image in images] == pytest.approx([130, 140, 200], abs=4)
    assert max(image[..., 2].max() for image in images) < 100
