"""Both errors of the text detector, on real frames that have no writing over the picture.

    python -m benchmarks.text_detection FOLDER...

Made-up names are drawn on each frame, which is then compressed as a video frame would be.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
from matplotlib import get_data_path
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from ml.video.pictures.field import Image, Mask, find_field, resize
from ml.video.pictures.text import find_text

FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif")
COLOURS = ((255, 255, 255), (255, 255, 0), (0, 255, 0), (0, 255, 255), (0, 0, 0))
LONG = ("DOE, JANE 1960-02-29", "Mustermann Erika", "ID 0048213 F 67y", "Garcia^Ana 03/11/54")
SHORT = ("Li", "WU", "Ng A", "KIM", "Roe", "J.Ek")
FAINTEST, FEWEST_PIXELS = 20, 6  # black on black is no letter that anyone could read


@dataclass(frozen=True)
class Style:
    words: tuple[str, ...] = LONG
    size: int = 18  # of the type, in pixels
    opacity: float = 1
    frame_height: int | None = None


STYLES = {
    "name and date": Style(),
    "short name": Style(SHORT),
    "small type, 10 px": Style(size=10),
    "low contrast, 35% opaque": Style(opacity=0.35),
    "18 px type in a 1080-line frame": Style(frame_height=1080),
}


def written(frame: Image, style: Style, random: np.random.Generator) -> tuple[Image, list[Mask]]:
    """The frame with one line on it, and the ink of each letter."""
    height, width = frame.shape[:2]
    font = ImageFont.truetype(
        Path(get_data_path(), "fonts", "ttf", f"{random.choice(FONTS)}.ttf"), style.size
    )
    words = str(random.choice(style.words))
    left = random.uniform(0.2, 0.8) * max(width - font.getlength(words), 0)
    top = random.uniform(0.15, 0.8) * height
    letters = []
    for n, letter in enumerate(words):
        canvas = Pillow.new("L", (width, height))
        ImageDraw.Draw(canvas).text((left + font.getlength(words[:n]), top), letter, 255, font)
        letters.append(np.asarray(canvas))
    ink = np.max(letters, axis=0)[..., None] * np.float32(style.opacity / 255)
    drawn = (frame * (1 - ink) + random.choice(COLOURS) * ink).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", drawn[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
    shows = cv2.absdiff(drawn, frame).max(axis=2) > FAINTEST
    inked = [(each > 64) & shows for each, c in zip(letters, words, strict=True) if c.isalnum()]
    legible = [each for each in inked if each.sum() >= FEWEST_PIXELS]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8), legible


def frames_in(folders: tuple[Path, ...], count: int) -> Iterator[Image]:
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))
        for path in paths[:: max(1, len(paths) // count)][:count]:
            yield np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), np.uint8)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=25, show_default=True, help="From each folder.")
def main(folders: tuple[Path, ...], frames: int) -> None:
    random = np.random.default_rng(0)
    lost, legible = [], defaultdict(list)
    for number, frame in enumerate(frames_in(folders, frames)):
        lost.append(find_text(frame)[find_field([frame]).in_frame(*frame.shape[:2])].mean())
        for name, style in list(STYLES.items())[number % 2 :: 2]:
            height = style.frame_height or len(frame)
            sized = resize(frame, height, frame.shape[1] * height // len(frame))
            lettered, letters = written(sized, style, random)
            found = find_text(lettered)
            legible[name].append(any(found[ink].mean() < 0.5 for ink in letters))
    for name in STYLES:
        click.echo(f"{name}: a letter is left in {sum(legible[name])} of {len(legible[name])}")
    click.echo(
        f"no writing: something is blacked out in {np.count_nonzero(lost)} of {len(lost)}; "
        f"{np.mean(lost):.2%} of the picture on average, and {max(lost):.1%} at most"
    )


if __name__ == "__main__":
    main()
