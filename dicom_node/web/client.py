"""Requests to one DICOMweb service. No proxy, redirect or URL in an answer is ever followed."""

import json
import logging
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

import urllib3
from pydicom import Dataset
from urllib3.exceptions import ConnectTimeoutError, HTTPError, SSLError

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, UnreachableError
from dicom_node.identity import IMPLEMENTATION_VERSION_NAME
from dicom_node.net.settings import CONNECT_S, SILENCE_S
from dicom_node.net.tls import cause_of

logging.getLogger("urllib3").setLevel(logging.ERROR)  # it would log URLs, which hold UIDs

LARGEST_ANSWER = 64 << 20  # of JSON, which is read whole
_AWAY = (429, 502, 503, 504)
_PASSING = (408, 500, 507)


@dataclass(frozen=True)
class WebService:
    url: str
    username: str = ""
    secret: str = field(default="", repr=False)  # a password, or without a username a bearer token
    tls: ssl.SSLContext | None = None
    certificate_name: str = ""

    def __str__(self) -> str:
        return self.url

    @contextmanager
    def request(
        self,
        what: str,
        path: str,
        headers: dict[str, str],
        body: Iterable[bytes] | None = None,
        *,
        also_read: tuple[int, ...] = (),
        timeout_s: float = SILENCE_S,
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """A POST if there is a body. The answer is left for the caller to stream."""
        try:
            with self._pool(timeout_s) as pool:
                response = pool.urlopen(
                    "GET" if body is None else "POST",
                    urlsplit(self.url).path.rstrip("/") + path,
                    body,
                    {"User-Agent": IMPLEMENTATION_VERSION_NAME, **self._credentials(), **headers},
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
                with response:
                    if response.status >= 300 and response.status not in also_read:
                        raise self.refusal(what, response.status)
                    yield response
        except (ConnectTimeoutError, SSLError) as error:  # the former covers a refused connection
            cause = cause_of(error.__cause__ or error.args[0])
            raise UnreachableError(f"{self} cannot be reached: {cause}.") from error
        except HTTPError as error:
            raise RetriableDicomError(f"{self} broke off or stalled during {what}.") from error

    def refusal(self, what: str, code: int) -> DicomError:
        """The body is not quoted: it may name a patient."""
        phrase = next((each.phrase for each in HTTPStatus if each == code), "")
        message = f"{self} answered {what} with HTTP {code} {phrase}".rstrip() + "."
        if code in _AWAY:
            return UnreachableError(message)
        if code in _PASSING:
            return RetriableDicomError(message)
        if code < HTTPStatus.BAD_REQUEST:
            return PeerRefusalError(f"{message} Redirects are not followed.")
        return (PeerRefusalError if code == HTTPStatus.UNAUTHORIZED else DicomError)(message)

    def datasets_in(self, response: urllib3.BaseHTTPResponse, what: str) -> list[Dataset]:
        content = response.read(LARGEST_ANSWER + 1)
        if len(content) > LARGEST_ANSWER:
            raise DicomError(f"{self} answered {what} with over {LARGEST_ANSWER >> 20} MiB.")
        content += response.read(1)  # reading to the end is what notices an answer cut short
        try:
            answer = json.loads(content or "[]")
            return [_dataset(each) for each in (answer if isinstance(answer, list) else [answer])]
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise DicomError(f"{self} did not answer {what} with DICOM JSON.") from error

    def _pool(self, timeout_s: float) -> urllib3.HTTPConnectionPool:
        # urllib3 sends the body under the time limit for connecting, so that one is not short.
        timeout = urllib3.Timeout(connect=min(timeout_s, 3 * CONNECT_S), read=timeout_s)
        if urlsplit(self.url).scheme != "https":
            return urllib3.connection_from_url(self.url, timeout=timeout)
        name = self.certificate_name or None
        return urllib3.connection_from_url(
            self.url, timeout=timeout, ssl_context=self.tls, server_hostname=name
        )

    def _credentials(self) -> dict[str, str]:
        if self.username:
            login = f"{self.username}:{self.secret}"
            return urllib3.make_headers(basic_auth=login, basic_auth_encoding="utf-8")
        return {"Authorization": f"Bearer {self.secret}"} if self.secret else {}


def _dataset(content: dict[str, object]) -> Dataset:
    return Dataset.from_json(content, bulk_data_uri_handler=lambda uri: None)
