"""Small encoded videos for tests."""

import av
import numpy as np


def encode(path, frames, fps=25, codec="libx264", options=None, container_options=None):
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = None
        for pixels in frames:
            if stream is None:
                stream = container.add_stream(codec, rate=fps, options=options or {})
                stream.height, stream.width = pixels.shape[:2]
                stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    return path


def numbered_frames(count):
    """Each frame spells its own number, from 1, in eight stripes."""
    grain = np.random.default_rng(0).integers(0, 20, (96, 128, 3), np.uint8)
    for number in range(1, count + 1):
        stripes = np.repeat(np.unpackbits(np.uint8([number])), 16)[np.newaxis, :, np.newaxis]
        yield stripes * np.uint8(150) + np.roll(grain, number, axis=0) + np.uint8(40)


def number_on(picture):
    stripes = picture.mean(axis=(0, 2)).reshape(8, -1).mean(axis=1)
    return int(np.packbits(stripes > 125)[0])
