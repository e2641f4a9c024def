from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "fault"]
    text: str
    remedy: str = ""


def fine(text: str) -> Finding:
    return Finding("ok", text)


def warning(text: str, remedy: str) -> Finding:
    return Finding("warning", text, remedy)


def fault(text: object, remedy: str) -> Finding:
    return Finding("fault", " ".join(str(text).split()), remedy)
