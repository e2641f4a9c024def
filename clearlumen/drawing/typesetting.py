"""Pages and pictures laid out by Typst. It gets every text as data, so none can act as markup."""

import json
import unicodedata
from collections.abc import Mapping
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np
import typst
from anyascii import anyascii
from numpy.typing import NDArray
from PIL import Image

from clearlumen.drawing.svg import BANDS, FONTS, INK, LINE, QUIET

THEME = Path(__file__).with_name("theme.typ")
ONE_PIXEL_A_POINT = 72


def typeset(layout: Path, content: Mapping[str, Any], kind: Literal["pdf", "png"]) -> bytes:
    """The layout fills one page. It may read `content.json` and import the theme."""
    style = {"ink": INK, "quiet": QUIET, "line": LINE, "bands": BANDS, "fonts": FONTS}
    sources: Any = {
        "main.typ": layout.read_bytes(),
        "theme.typ": THEME.read_bytes(),
        "style.json": json.dumps(style).encode(),
        "content.json": json.dumps(content).encode(),
    }
    page = typst.compile(sources, font_paths=_fonts(), format=kind, ppi=ONE_PIXEL_A_POINT)
    assert isinstance(page, bytes)
    return page


def typeset_picture(layout: Path, content: Mapping[str, Any]) -> NDArray[np.uint8]:
    return np.asarray(Image.open(BytesIO(typeset(layout, content, "png"))).convert("RGB"))


def legible(*spellings: str) -> str:
    """The server may have no font for a name's script."""
    name = " · ".join(spellings)
    if not name or any(map(_is_latin, spellings)):
        return name
    return f"{name} (machine transliteration: {anyascii(spellings[0])})"


def _is_latin(text: str) -> bool:
    return all("LATIN" in unicodedata.name(each, "") for each in text if each.isalpha())


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()  # the system's and Typst's own, searched for once
