"""The connection to the collector. Syslog has no acknowledgements, so we make our own."""

import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

from webapp.config.environment import PREFIX, Environment, SettingError

PATIENCE_S = 20
SURVIVAL_S = 2.0  # for the collector to write out what it has read


@dataclass(frozen=True)
class Collector:
    given: Environment

    def tls(self) -> ssl.SSLContext:
        given = self.given
        for name in ("atna_ca_file", "atna_certificate_file", "atna_key_file"):
            if (path := getattr(given, name)) and not path.is_file():
                raise SettingError(f"{PREFIX}{name.upper()}: Path does not point to a file")
        try:
            context = ssl.create_default_context(cafile=given.atna_ca_file)
            if given.atna_certificate_file:
                context.load_cert_chain(
                    given.atna_certificate_file, given.atna_key_file, password=""
                )
        except OSError as error:
            raise SettingError(
                "CLEARLUMEN_ATNA_CA_FILE, _CERTIFICATE_FILE and _KEY_FILE: expected PEM files, "
                f"and the certificate's own key without a passphrase ({error})"
            ) from None
        return context

    def send(self, frames: Iterable[bytes]) -> None:
        """Raises OSError unless the collector has read them all, and has lived on afterwards.

        It closes the line only once it has read up to our closing alert, or when it dies. A
        second line, which stays idle, tells which of the two it was.
        """
        context = self.tls()
        with self._connect(context) as watch:
            with self._connect(context) as line:
                for frame in frames:
                    line.sendall(frame)
                _close(line)
            watch.settimeout(SURVIVAL_S)
            try:
                watch.recv(1)
            except TimeoutError:
                with suppress(OSError):
                    _close(watch)
            else:
                raise ConnectionError("it hung up")

    def _connect(self, context: ssl.SSLContext) -> ssl.SSLSocket:
        host, port = self.given.atna_host, self.given.atna_port
        with socket.create_connection((host, port), PATIENCE_S) as plain:
            return context.wrap_socket(plain, server_hostname=host)


def _close(line: ssl.SSLSocket) -> None:
    with suppress(ssl.SSLEOFError):  # rsyslog closes without an alert of its own
        line.unwrap()


def configured_collector() -> Collector | None:
    return Collector(settings.ENVIRONMENT) if settings.ENVIRONMENT.atna_host else None
