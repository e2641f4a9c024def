"""Tell one submission of a form from another, and keep its reply where only it can read it."""

import hashlib
import json
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from pydantic import BaseModel

TOKEN_FIELD = "csrfmiddlewaretoken"
REPLAYED_FOR_S = 600


class Reply(BaseModel):
    location: str | None  # of a redirect
    page: str
    messages: str | None  # as the session holds them
    session_before: str | None
    session_after: str | None  # signing in and a new password change the session's key


class IdempotencyKey:
    """Django masks the CSRF token anew for each page, so no form needs a field of its own.

    A reply may show a secret. Its cipher's key comes from that mask, which the server never keeps.
    """

    def __init__(self, request: HttpRequest) -> None:
        files = [(name, list(map(_file_hash, each))) for name, each in request.FILES.lists()]
        sent = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
        self.digest = _derive("submission", sent).hex()
        self.page = _derive("page", request.POST[TOKEN_FIELD]).hex()
        self._cipher = Fernet(urlsafe_b64encode(_derive("reply", sent)))

    def encrypt(self, reply: Reply) -> str:
        return self._cipher.encrypt(reply.model_dump_json().encode()).decode()

    def decrypt(self, stored: str) -> Reply | None:
        """None once it is too old to be shown again."""
        try:
            return Reply.model_validate_json(self._cipher.decrypt(stored, REPLAYED_FOR_S))
        except InvalidToken:
            return None


def _derive(purpose: str, text: str) -> bytes:
    return salted_hmac(f"idempotency {purpose}", text, algorithm="sha256").digest()


def _file_hash(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
