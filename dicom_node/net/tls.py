"""Our certificate, whom we trust, and the names in a caller's certificate."""

import socket
import ssl
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, cast

from dicom_node.errors import DicomError

OLDEST_VERSION = ssl.TLSVersion.TLSv1_2


@dataclass(frozen=True)
class Credentials:
    """PEM files. They are read for each new context, so a renewed certificate is picked up."""

    certificate: Path | None = None
    key: Path | None = None  # None: it is in the certificate's file
    authorities: Path | None = None  # None: the system's

    def client_context(self) -> ssl.SSLContext:
        return self._complete(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))

    def server_context(self, *, ask_for_certificate: bool) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if ask_for_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
        return self._complete(context)

    def _complete(self, context: ssl.SSLContext) -> ssl.SSLContext:
        context.minimum_version = OLDEST_VERSION
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # a device's own can be trusted alone
        try:
            if self.authorities:
                context.load_verify_locations(self.authorities)
            else:
                context.load_default_certs()
        except OSError as error:
            raise DicomError(f"{self.authorities} holds no readable PEM certificate.") from error
        try:
            if self.certificate:
                # Without a password, OpenSSL would wait for one on the terminal.
                context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            raise DicomError(
                f"{self.certificate} is not a readable PEM certificate with a matching key "
                "that needs no password."
            ) from error
        return context


def certified_names(connection: socket.socket | None) -> frozenset[str] | None:
    """What the other end's verified certificate calls it. None without TLS."""
    if not isinstance(connection, ssl.SSLSocket):
        return None
    certificate = cast(dict[str, Any], connection.getpeercert() or {})
    subject = (pair for part in certificate.get("subject", ()) for pair in part)
    pairs = (*certificate.get("subjectAltName", ()), *subject)
    kinds = ("DNS", "IP Address", "commonName")
    return frozenset(comparable_name(name) for kind, name in pairs if kind in kinds)


def comparable_name(name: str) -> str:
    try:
        return str(ip_address(name))
    except ValueError:
        return name.lower().removesuffix(".")


def cause_of(error: BaseException) -> str:
    """Why a connection failed, in a few words."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the certificate is not trusted ({error.verify_message.removesuffix('.')})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'no reason given').replace('_', ' ').lower()})"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or "the connection broke"
