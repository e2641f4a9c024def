"""A recipient's secret is stored encrypted, under a key that is not in the database."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from dicom_node.errors import UnreachableError
from webapp.peers.models import Recipient


def seal(secret: str) -> str:
    return secret and _cipher().encrypt(secret.encode()).decode()


def secret_of(recipient: Recipient) -> str:
    try:
        return recipient.secret and _cipher().decrypt(recipient.secret).decode()
    except InvalidToken:  # its results then wait, as they do for a peer that is away
        raise UnreachableError(
            f"The password or token of {recipient} was stored under another "
            "CLEARLUMEN_SECRET_KEY. Enter it again."
        ) from None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("peer secret", "", algorithm="sha256").digest()))
