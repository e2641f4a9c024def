"""The menu. A user sees the entries whose pages they may open."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from django.http import HttpRequest
from django.urls import resolve, reverse

from webapp.accounts.roles import may_open

MAIN = {
    "study-list": "Studies",
    "recalls": "Recalls",
    "upload": "Upload",
    "labelling": "Labelling",
    "quality": "Quality",
    "audit": "Audit",
}
ADMINISTRATION = {
    "users": "Users",
    "tokens": "API tokens",
    "peers": "Peers",
    "destinations": "Hospital record",
    "deliveries": "Deliveries",
    "pulls": "Pulls",
    "bundles": "Models",
    "recall-intervals": "Recall intervals",
    "retention": "Retention",
}


@dataclass(frozen=True)
class Entry:
    label: str
    address: str
    is_current: bool


def menu(request: HttpRequest) -> dict[str, list[Entry]]:
    return {
        "main_menu": _entries(request, MAIN),
        "administration_menu": _entries(request, ADMINISTRATION),
    }


def first_page(request: HttpRequest) -> str | None:
    return next((entry.address for entries in menu(request).values() for entry in entries), None)


def _entries(request: HttpRequest, labels: dict[str, str]) -> list[Entry]:
    places = [(_place(name), label) for name, label in labels.items()]
    return [
        Entry(label, address, _is_within(request.path, address))
        for (address, view), label in places
        if may_open(getattr(request, "user", None), view)
    ]


@cache
def _place(name: str) -> tuple[str, Callable[..., object]]:
    address = reverse(name)
    return address, resolve(address).func


def _is_within(path: str, address: str) -> bool:
    return path == address or path.startswith("/studies/" if address == "/" else address)
