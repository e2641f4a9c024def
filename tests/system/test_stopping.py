import socket

from tests.system.installation import PATIENCE_S, is_alive, until


def test_a_request_that_has_begun_is_answered_after_the_stop_signal(site):
    with (
        site.serving("serve", "--only", "portal", "--only", "node"),
        socket.create_connection(("127.0.0.1", site.http_port), PATIENCE_S) as connection,
    ):
        node = site.children()["node"]
        connection.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n")
        site.is_healthy()  # by now the portal has read those lines
        site.process.terminate()
        until(lambda: not is_alive(node))
        connection.sendall(b"\r\n")
        assert b'"database": true' in connection.makefile("rb").read()
        assert site.process.wait(PATIENCE_S) == 0
