"""The web server."""

from threading import Event

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server

from webapp.environment import SettingError
from webapp.processes.service import Service

LARGEST_REQUEST = 1 << 20  # waitress spools a body before Django can ask who sent it


class Portal(Service):
    def __init__(self) -> None:
        environment = settings.ENVIRONMENT
        proxy = environment.tls_proxy and {
            "trusted_proxy": str(environment.tls_proxy),
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        application = get_wsgi_application()
        try:
            self._server = create_server(
                application,
                host=environment.bind,
                port=environment.http_port,
                ident="Clearlumen",
                max_request_body_size=LARGEST_REQUEST,
                **(proxy or {}),
            )
        except (OSError, ValueError) as error:
            raise SettingError(
                f"Cannot listen on {environment.bind}:{environment.http_port}: {error}. "
                "See CLEARLUMEN_BIND and CLEARLUMEN_HTTP_PORT."
            ) from error

    def run(self, up: Event) -> None:
        up.set()
        self._server.run()
