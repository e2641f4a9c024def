"""Who may send a large request body.

waitress spools a whole body before Django sees the request. So the headers of a large one are
checked here, before any of its body is kept.
"""

import copy
import json
from http import HTTPStatus
from importlib import import_module

from django import db
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.http import parse_cookie
from django.urls import reverse
from ninja.errors import HttpError
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from dicom_node.net.spool import LowDiskError
from ml.errors import InputError
from webapp.api.access import refusal_of
from webapp.api.scopes import Scope
from webapp.api.tokens import find
from webapp.uploads.transfer import check_size

FROM_ANYBODY = 1 << 20
FROM_A_USER = 32 << 20


class Refusal(Error):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.code, self.reason = status, HTTPStatus(status).phrase

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [("Content-Type", "application/json")]
        return f"{self.code} {self.reason}", headers, json.dumps({"detail": self.body}).encode()


class Parser(HTTPRequestParser):
    _refusal: Refusal | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.content_length >= FROM_ANYBODY:
            self._refusal = _refusal(self.path, self.headers, self.content_length)
            if not self._refusal:
                self.adj = copy.copy(self.adj)  # type: ignore[has-type]
                self.adj.max_request_body_size = self.content_length + 1

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.error:  # type: ignore[has-type]
            self.error = self._refusal or self.error  # type: ignore[has-type]
            self.expect_continue = False  # or waitress would invite the body after all
        return consumed


class Channel(HTTPChannel):
    parser_class = Parser


def _refusal(path: str, headers: dict[str, str], size: int) -> Refusal | None:
    """It runs in the server's one network thread, so it asks the database for one row at most."""
    try:
        db.close_old_connections()
        if path == reverse("api-v1:upload_file"):
            if denied := refusal_of(find(headers.get("AUTHORIZATION", "")), Scope.UPLOAD):
                raise denied
            check_size(size)
        elif size > FROM_A_USER:
            return Refusal(413, f"A request may hold at most {FROM_A_USER >> 20} MiB.")
        elif not _is_signed_in(headers.get("COOKIE", "")):
            return Refusal(401, "Only a user who is signed in may send over 1 MiB.")
    except HttpError as error:
        return Refusal(error.status_code, error.message)
    except InputError as error:
        return Refusal(413, str(error))
    except LowDiskError as error:
        return Refusal(507, str(error))
    except db.Error:
        return Refusal(503, "The database is away.")
    return None


def _is_signed_in(cookies: str) -> bool:
    key = parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME, "")
    return key.isalnum() and SESSION_KEY in import_module(settings.SESSION_ENGINE).SessionStore(key)
