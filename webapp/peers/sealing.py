"""A peer's DICOMweb secret is stored encrypted, under a key that is not in the database."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from dicom_node.errors import UnreachableError
from webapp.peers.models import Peer


def seal(secret: str) -> str:
    return secret and _cipher().encrypt(secret.encode()).decode()


def secret_of(peer: Peer) -> str:
    try:
        return peer.secret and _cipher().decrypt(peer.secret).decode()
    except InvalidToken:  # its results then wait, as they do for a peer that is away
        raise UnreachableError(
            f"The DICOMweb password or token of {peer} was stored under another "
            "CLEARLUMEN_SECRET_KEY. Enter it again."
        ) from None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("peer secret", "", algorithm="sha256").digest()))
