"""The connection to the collector. Syslog has no acknowledgements, so we make our own."""

import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from pydantic import BaseModel, FilePath, model_validator

from webapp.config.environment import Port, SettingError, read_variables

PATIENCE_S = 20
SURVIVAL_S = 2.0  # for the collector to write out what it has read


class Collector(BaseModel):
    atna_host: str | None = None
    atna_port: Port = 6514
    atna_ca_file: FilePath | None = None
    atna_certificate_file: FilePath | None = None
    atna_key_file: FilePath | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.model_fields_set and not self.atna_host:
            raise ValueError("CLEARLUMEN_ATNA_HOST: the other ATNA variables need it")
        if self.atna_key_file and not self.atna_certificate_file:
            raise ValueError("CLEARLUMEN_ATNA_CERTIFICATE_FILE: the key needs it")
        return self

    def tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.atna_ca_file)
            if self.atna_certificate_file:
                context.load_cert_chain(self.atna_certificate_file, self.atna_key_file, password="")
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
        with socket.create_connection((self.atna_host, self.atna_port), PATIENCE_S) as plain:
            return context.wrap_socket(plain, server_hostname=self.atna_host)


def _close(line: ssl.SSLSocket) -> None:
    with suppress(ssl.SSLEOFError):  # rsyslog closes without an alert of its own
        line.unwrap()


def configured_collector() -> Collector | None:
    collector = read_variables(Collector)
    return collector if collector.atna_host else None
