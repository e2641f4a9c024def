"""The web server."""

import gc
from importlib import import_module
from threading import Event
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server
from waitress.server import BaseWSGIServer

from webapp.config.environment import SettingError
from webapp.server.portal import body_limits
from webapp.server.portal.shutdown import drain
from webapp.server.service import Service

THREADS = 16  # pages must not queue behind requests that wait for a video decoder


def load_pages() -> None:
    """And set all that is loaded aside: a full collection of it would hold up a page by 100 ms."""
    import_module(settings.ROOT_URLCONF)
    gc.collect()
    gc.freeze()


class Portal(Service):
    def __init__(self) -> None:
        environment = settings.ENVIRONMENT
        proxy = environment.tls_proxy and {
            "trusted_proxy": str(environment.tls_proxy),
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        application = get_wsgi_application()
        load_pages()
        self._sockets: dict[int, Any] = {}
        try:
            self._server = create_server(
                application,
                map=self._sockets,
                threads=THREADS,
                recv_bytes=1 << 18,
                host=environment.bind,
                port=environment.http_port,
                ident="Clearlumen",
                max_request_body_size=body_limits.FROM_ANYBODY,
                **(proxy or {}),
            )
        except (OSError, ValueError) as error:
            raise SettingError(
                f"Cannot listen on {environment.bind}:{environment.http_port}: {error}. "
                "See CLEARLUMEN_BIND and CLEARLUMEN_HTTP_PORT."
            ) from error
        for each in self._sockets.values():
            if isinstance(each, BaseWSGIServer):
                each.channel_class = body_limits.Channel

    def run(self, up: Event) -> None:
        up.set()
        self._server.run()

    def stop(self) -> None:
        drain(self._sockets)
