"""Segments and escapes. The Python libraries for this leave line breaks raw, or garble them."""

import re
from collections.abc import Mapping

DELIMITERS = "^~\\&"
_ESCAPES = {"|": "F", "^": "S", "&": "T", "~": "R", "\\": "E"}
_UNESCAPES = {letter: sign for sign, letter in _ESCAPES.items()} | {".br": "\n"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def escape(text: str) -> str:
    """On one line. A control character could end the segment or the MLLP frame."""
    if text == '""':  # which would tell the receiver to delete its value
        return "\\X2222\\"
    return "".join(f"\\{_ESCAPES[c]}\\" if c in _ESCAPES else c for c in _CONTROL.sub(" ", text))


def escape_lines(text: str) -> str:
    """For the type FT."""
    return "\\.br\\".join(map(escape, text.splitlines()))


def unescape(text: str) -> str:
    return re.sub(r"\\([^\\]*)\\", lambda found: _UNESCAPES.get(found[1], " "), text)


def components(*texts: str, separator: str = "^") -> str:
    return separator.join(map(escape, texts)).rstrip(separator)


def segment(name: str, fields: Mapping[int, str]) -> str:
    """The fields are escaped already. MSH-1 is the separator itself."""
    numbers = range(2 if name == "MSH" else 1, max(fields) + 1)
    return "|".join([name, *(fields.get(number, "") for number in numbers)]).rstrip("|") + "\r"


class Parsed:
    """A received message. What it lacks reads as empty."""

    def __init__(self, message: bytes) -> None:
        text = message.decode(errors="replace").lstrip()
        separator = text[3:4] if text.startswith("MSH") else ""
        lines = re.split(r"[\r\n]+", text) if separator else []
        self._component_separator = text[4:5] or "^"
        self.segments = [line.split(separator) for line in lines if line]
        if self.segments:
            self.segments[0].insert(1, separator)

    def all(self, name: str) -> list[list[str]]:
        return [fields for fields in self.segments if fields[0] == name]

    def get(self, name: str, number: int, component: int | None = None) -> str:
        """Of the first such segment."""
        return self.field(next(iter(self.all(name)), []), number, component)

    def field(self, fields: list[str], number: int, component: int | None = None) -> str:
        text = "".join(fields[number : number + 1])
        if component:
            text = "".join(text.split(self._component_separator)[component - 1 : component])
        return unescape(text).strip()
