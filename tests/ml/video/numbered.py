"""Small videos whose every frame shows its own number, as a row of black and white blocks."""

import subprocess

import numpy as np

from tests.needs import program

HEIGHT, WIDTH, BITS = 96, 160, 10
H264 = "-c:v libx264 -preset veryfast -g 12 -bf 2 -sc_threshold 0 -pix_fmt yuv420p"
INTERLACED = "-flags +ildct+ilme -vf setfield=tff"
MPEG2 = "-c:v mpeg2video -g 12 -bf 2 -q:v 3"
HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=12:log-level=none -pix_fmt yuv420p"
TURN_BACK = "h264_metadata=display_orientation=insert:rotate=90"
KINDS = {
    "h264.mp4": H264,
    "h264-late-start.mp4": f"{H264} -use_editlist 0",
    "h264-uneven.mp4": f"{H264} -vf setpts=PTS+floor(N/7)*3 -fps_mode vfr",
    "h264-open.ts": f"{H264} -x264-params open-gop=1",
    "h264-refresh.ts": f"{H264} -bf 0 -x264-params intra-refresh=1",
    "h264.ts": H264,
    "h264-fragments.mp4": f"{H264} -movflags frag_keyframe+empty_moov",
    "h264-turned.mp4": f"{H264} -vf transpose=1 -bsf:v {TURN_BACK}",
    "h264-444-odd.mp4": f"{H264} -pix_fmt yuv444p -vf scale=161:97,setsar=4/3",
    "h264.mkv": H264,
    "h264.avi": H264,
    "h264.asf": H264,
    "bare.h264": H264,
    "interlaced.mp4": f"{H264} {INTERLACED}",
    "interlaced.ts": f"{H264} {INTERLACED} -x264-params open-gop=1",
    "hevc.mp4": HEVC,
    "bare.hevc": HEVC,
    "mpeg2.mpg": MPEG2,
    "mpeg2-interlaced.ts": f"{MPEG2} {INTERLACED}",
    "bare.m2v": MPEG2,
}


def numbered_frame(number):
    frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    frame[:] = 200, 90, 70
    frame[:32] = np.repeat(number >> np.arange(BITS) & 1, WIDTH // BITS)[:, None] * 255
    return frame


def number_on(image):
    height, width = image.shape[:2]
    blocks = image[height // 6, (np.arange(BITS) * 2 + 1) * width // (2 * BITS), 1]
    return int((blocks > 127) @ (1 << np.arange(BITS)))


def write_numbered(folder, kind, count=100):
    frames = b"".join(numbered_frame(number).tobytes() for number in range(1, count + 1))
    source = f"-v error -y -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r 25 -i -"
    command = [program("ffmpeg"), *source.split(), *KINDS[kind].split(), folder / kind]
    subprocess.run(command, input=frames, check=True, timeout=60)
    return folder / kind
