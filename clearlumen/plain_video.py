"""DICOM objects for plain video files. What the analysis could not open is refused."""

from pathlib import Path

from dicom_node.objects.header import Header
from dicom_node.objects.wrapping import StudyDetails, VideoFile, describe_video, write_video
from ml.video.recording import video_file
from ml.video.streams.container import format_of, frame_rate, open_stream, packets


def describe_video_file(video: Path) -> Header:
    return describe_video(_probe(video), StudyDetails())


def wrap_video(video: Path, target: Path, details: StudyDetails) -> Header:
    return write_video(_probe(video), target, details)


def _probe(path: Path) -> VideoFile:
    with open_stream(video_file(path)) as stream:
        codec = stream.codec_context
        is_h264_mp4 = (format_of(stream), codec.name) == ("mov", "h264")
        level = codec.level if is_h264_mp4 and codec.pix_fmt in ("yuv420p", "yuvj420p") else None
        count = sum(not packet.is_discard for packet in packets(stream))
        return VideoFile(path, codec.width, codec.height, count, 1 / frame_rate(stream), level)
