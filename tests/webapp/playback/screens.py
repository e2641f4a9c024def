"""Reading what a browser shows of a numbered video."""

from io import BytesIO

import numpy as np
from PIL import Image

from tests.ml.video.numbered import HEIGHT, WIDTH, number_on
from tests.webapp.playback import studies

# After each frame is painted: its number and the stripe of its mask.
WATCH = """() => {
    const screen = document.querySelector(".player-screen");
    const copy = new OffscreenCanvas(20, 8).getContext("2d", {willReadFrequently: true});
    const level = (x, y, channel) => copy.getImageData(x, y, 1, 1).data[channel];
    window.painted = [];
    const look = () => {
        copy.drawImage(screen.querySelector("canvas"), 0, 0, 20, 8);
        const places = [...Array(10).keys()];
        painted.push([
            places.reduce((sum, n) => sum + ((level(2 * n, 1, 1) > 127) << n), 0),
            places.find((n) => level(4 + 2 * n, 6, 2) > 100),
        ]);
    };
    new MutationObserver(look).observe(screen, {attributeFilter: ["data-frame"]});
}"""


def number_and_stripe(screenshot):
    """From a screenshot of one screen, in whose middle the picture lies."""
    image = Image.open(BytesIO(screenshot)).convert("RGB")
    scale = min(image.width / WIDTH, image.height / HEIGHT)
    left, top = (image.width - WIDTH * scale) / 2, (image.height - HEIGHT * scale) / 2
    pixels = np.asarray(image.crop((left, top, image.width - left, image.height - top)))
    return number_on(pixels), studies.stripe_on(pixels)


def with_its_mask(frame):
    return frame, frame % studies.STRIPES


def check_colonoscopy_ran(painted, last):
    """In order, through frames that were not analysed too, each with the nearest mask."""
    numbers = [number for number, _ in painted]
    assert numbers == sorted(numbers)
    assert numbers[-1] == last
    assert any(number % 5 != 1 for number in numbers)
    nearest = [round((number - 1) / 5) * 5 + 1 for number in numbers]
    assert [stripe for _, stripe in painted] == [each % studies.STRIPES for each in nearest]


def numbers_in(batch):
    """None for a frame that has no picture."""
    file, numbers = BytesIO(batch), []
    while length := file.read(4):
        jpeg = file.read(int.from_bytes(length))
        numbers.append(number_on(np.asarray(Image.open(BytesIO(jpeg)))) if jpeg else None)
    return numbers
