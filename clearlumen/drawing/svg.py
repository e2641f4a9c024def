"""The colours of every drawing, and SVG elements as text."""

from html import escape

INK, QUIET, LINE = "#17242b", "#55666f", "#dde4e8"
BANDS = ("#b3261e", "#f0933c", "#b5dd8b", "#1d7a62")  # of the scores 0 to 3
FONTS = ("Noto Sans", "Liberation Sans", "DejaVu Sans", "Libertinus Serif")  # Typst has the last


def band(score: int | None) -> str:
    return LINE if score is None else BANDS[score]


def ink_on(score: int | None) -> str:
    return "#fff" if score in (0, 3) else INK


def element(name: str, /, *children: str, **attributes: object) -> str:
    """`font_size` becomes `font-size`, and `class_` becomes `class`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{''.join(children)}</{name}>"


def text(words: str, x: float, y: float, size: int, fill: str = QUIET, **attributes: object) -> str:
    return element("text", escape(words), x=x, y=y, font_size=size, fill=fill, **attributes)


def document(width: int, height: int, label: str, *children: str, **attributes: object) -> str:
    return element(
        "svg",
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=label,
        font_family=", ".join((*FONTS[:-1], "sans-serif", FONTS[-1])),
        **attributes,
    )


def _value(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else escape(str(value))
