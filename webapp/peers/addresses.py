"""Host names, IP addresses and networks, as an administrator writes them."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

# The last label has a letter, so that a mistyped IP address does not pass as a name.
HOST_NAME = re.compile(r"([\w-]{1,63}\.)*(?=[\d_-]*[A-Za-z])[\w-]{1,63}\.?", re.ASCII)


def check_host(text: str) -> str:
    try:
        return text if HOST_NAME.fullmatch(text) else str(ip_address(text))
    except ValueError:
        raise ValueError(f"{text!r} is neither a host name nor an IP address") from None


def check_source(text: str) -> str:
    """A host, or a network such as 10.1.2.0/24."""
    return str(ip_network(text)) if "/" in text else check_host(text)


def check_url(text: str) -> str:
    """The root of a DICOMweb or FHIR service."""
    parts = urlsplit(text)
    is_plain = re.fullmatch(r"[!-~]+", text) and not re.search("[?#]", text)
    if parts.scheme not in ("http", "https") or not is_plain or parts.port == 0:
        raise ValueError("a URL looks like https://example.org/path, with no query")
    if "@" in parts.netloc:
        raise ValueError("the user name and password do not belong in the URL")
    check_host(parts.hostname or "")
    return parts.geturl().rstrip("/")


def covers(source: str, address: str) -> bool:
    caller = _plain(address)
    if not HOST_NAME.fullmatch(source):
        return caller in ip_network(source)
    try:
        answers = socket.getaddrinfo(source, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return False
    return any(caller == _plain(str(answer[4][0])) for answer in answers)


def _plain(address: str) -> IPv4Address | IPv6Address:
    """A socket bound to `::` reports IPv4 callers as ::ffff:a.b.c.d."""
    parsed = ip_address(address)
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed
