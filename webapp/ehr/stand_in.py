"""A hospital record for the demo: an MLLP listener, and a page that shows what it received."""

import secrets
from base64 import b64decode
from contextlib import suppress
from datetime import datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import socket
from socketserver import BaseRequestHandler, TCPServer, ThreadingTCPServer
from threading import Thread
from typing import Any, Self

from webapp.ehr.hl7.encoding import DELIMITERS, Parsed, segment
from webapp.ehr.hl7.mllp import END, START, Frames

HOST = "127.0.0.1"
STATUSES = {"P": "Preliminary", "F": "Final", "C": "Corrected"}
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Stand-in hospital record</title>
<style>
body {{ font: 1rem/1.45 system-ui, sans-serif; max-width: 52rem; margin: auto; padding: 1rem }}
article {{ border: 1px solid #bbb; border-radius: 8px; padding: 0 1rem 1rem; margin: 1rem 0 }}
th {{ text-align: left; font-weight: normal; padding-right: 1rem }}
pre, p, td {{ white-space: pre-wrap; overflow-wrap: anywhere }}
</style>
<h1>Stand-in hospital record</h1>
<p>The HL7 messages that Clearlumen has sent, newest first. Sign, amend or withdraw a study \
in the portal, and <a href="">reload this page</a>.</p>
{}</html>"""


class StandInRecord:
    """It keeps one copy of each message. The page's address is its only protection."""

    def __init__(self) -> None:
        self.messages: dict[str, Parsed] = {}  # by control ID, in order of arrival
        self._path = f"/{secrets.token_urlsafe(12)}/"
        self._listener = self._serve(ThreadingTCPServer((HOST, 0), _Listener))
        self._pages = self._serve(ThreadingHTTPServer((HOST, 0), _Pages))
        self.port = self._listener.server_address[1]
        self.url = f"http://{HOST}:{self._pages.server_address[1]}{self._path}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for server in (self._listener, self._pages):
            server.shutdown()
            server.server_close()

    def converse(self, connection: socket) -> None:
        with suppress(OSError):
            for frame in Frames(connection, timeout_s=60):
                if not (answer := self.receive(frame)):
                    return
                connection.sendall(START + answer + END)

    def receive(self, message: bytes) -> bytes | None:
        """Returns the answer, or None to close the connection without one."""
        parsed = Parsed(message)
        control_id = parsed.get("MSH", 10)
        self.messages.setdefault(control_id, parsed)
        now = f"{datetime.now():%Y%m%d%H%M%S}"
        header = {2: DELIMITERS, 7: now, 9: "ACK^R01^ACK", 10: control_id, 11: "P", 12: "2.5.1"}
        return (segment("MSH", header) + segment("MSA", {1: "AA", 2: control_id})).encode()

    def page(self, path: str) -> tuple[str, bytes] | None:
        """Its media type and content."""
        if not path.startswith(self._path):
            return None
        if message := self.messages.get(path.removeprefix(self._path)):
            return "application/pdf", b64decode(_pdf(message))
        articles = "".join(map(_article, reversed(list(self.messages.values()))))
        page = PAGE.format(articles or "<p>Nothing has arrived yet.</p>")
        return "text/html; charset=utf-8", page.encode()

    def _serve(self, server: TCPServer) -> TCPServer:
        vars(server).update(record=self, daemon_threads=True)
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        return server


class _Listener(BaseRequestHandler):
    server: Any

    def handle(self) -> None:
        self.server.record.converse(self.request)


class _Pages(BaseHTTPRequestHandler):
    server: Any

    def do_GET(self) -> None:
        if not (page := self.server.record.page(self.path)):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", page[0])
        self.end_headers()
        self.wfile.write(page[1])

    def log_message(self, *_: object) -> None:
        pass


def _article(message: Parsed) -> str:
    field, results = message.field, message.all("OBX")
    is_withdrawn = any(field(each, 11) == "W" for each in results)
    status = "Withdrawn" if is_withdrawn else STATUSES.get(message.get("OBR", 25), "")
    name = ", ".join(filter(None, (message.get("PID", 5, part) for part in (1, 2))))
    text = "".join(field(each, 5) for each in results if field(each, 3, 1) == "TEXT")
    rows = "".join(
        f"<tr><th>{escape(field(each, 3, 2))}<td>{escape(_value(message, each))}"
        for each in results
        if field(each, 2) in ("NM", "CE") and field(each, 11) not in ("W", "D")
    )
    pdf = _pdf(message)
    link = f'<p><a href="{escape(message.get("MSH", 10))}">The signed PDF</a></p>' if pdf else ""
    raw = "\n".join("|".join(each) for each in message.segments).replace("MSH|||", "MSH|")
    return (
        f"<article><h2>{status}: {escape(name)} ({escape(message.get('PID', 3, 1))})</h2>"
        f"<p>{escape(text)}</p><table>{rows}</table>{link}<details><summary>The message</summary>"
        f"<pre>{escape(raw.replace(pdf, '…') if pdf else raw)}</pre></details></article>"
    )


def _value(message: Parsed, result: list[str]) -> str:
    unit = message.field(result, 6, 1)
    value = message.field(result, 5, 2) or message.field(result, 5) or "Not known"
    return value if unit.startswith("{") else f"{value} {unit}"


def _pdf(message: Parsed) -> str:
    documents = (each for each in message.all("OBX") if message.field(each, 2) == "ED")
    return "".join(message.field(each, 5, 5) for each in documents)
