"""The real web server: only it sees a request before the body comes."""

import socket
from threading import Thread

import pytest
import urllib3
from django.db import connections
from django.utils import timezone
from waitress import wasyncore

from webapp.api.models import Token
from webapp.server.portal.service import Portal
from webapp.uploads.models import Upload

MIB = 1 << 20


@pytest.fixture
def port(transactional_db, settings):
    settings.ENVIRONMENT = settings.ENVIRONMENT.model_copy(update={"http_port": 0})
    portal = Portal()
    server = portal._server

    def serve():
        server.run()
        connections.close_all()

    thread = Thread(target=serve, daemon=True)
    thread.start()
    yield int(server.effective_port)
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(portal._sockets))
    thread.join()


def first_answer(port, path, size, headers):
    """100 invites the body."""
    fields = {"Host": "localhost", "Content-Length": size, "Expect": "100-continue", **headers}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(100).split()[1])


def test_a_large_body_is_refused_by_its_headers(port, bearer, client_as, set_variables):
    revoked = bearer("upload")
    Token.objects.update(revoked_at=timezone.now())
    cookie = {"Cookie": client_as("clinician").cookies.output(attrs=[], header="", sep=";").strip()}
    uploader, api = bearer("upload"), "/api/v1/uploads"
    cases = [
        ("/login/", 1000, {}, 100),
        ("/login/", 2 * MIB, {}, 401),
        ("/upload/begin/", 2 * MIB, {"Cookie": "clearlumen_session=" + "a" * 32}, 401),
        ("/upload/begin/", 2 * MIB, cookie, 100),
        ("/upload/begin/", 33 * MIB, cookie, 413),
        ("/api/v1/studies/search", 33 * MIB, uploader, 413),
        (api, 2 * MIB, cookie, 401),
        (api, 2 * MIB, revoked, 401),
        (api, 2 * MIB, bearer("studies"), 403),
        (api, 33 * MIB, uploader, 100),
        (api, 65 << 30, uploader, 413),
    ]
    assert [first_answer(port, *case[:3]) for case in cases] == [case[3] for case in cases]
    set_variables(DISK_RESERVE_MB="1000000000")
    assert first_answer(port, api, 2 * MIB, uploader) == 507


def test_an_admitted_body_arrives_whole_and_does_not_lift_the_limit(port, bearer):
    content = bytes(128) + b"DICM" + bytes(3 * MIB)
    with urllib3.HTTPConnectionPool("127.0.0.1", port) as pool:
        fields = {"file": ("a.dcm", content)}
        answer = pool.request("POST", "/api/v1/uploads", fields=fields, headers=bearer("upload"))
    assert answer.status == 202
    assert Upload.objects.get().parts.get().file.read() == content
    assert first_answer(port, "/api/v1/uploads", 2 * MIB, {}) == 401
