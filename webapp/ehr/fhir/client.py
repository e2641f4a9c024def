"""Requests to one FHIR server."""

import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, quote_plus, urlencode, urlsplit

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError
from dicom_node.web.client import WebService
from webapp.ehr.fhir.bundle import Json
from webapp.peers.errors import RejectedError

FHIR_JSON = "application/fhir+json"
LARGEST_ANSWER = 64 << 20  # a server may answer a transaction with all that it stored
EXPLAINED = (400, 401, 403, 404, 405, 409, 410, 412, 413, 415, 422)


class FhirServer:
    def __init__(self, service: WebService, timeout_s: float, token_url: str = "") -> None:
        """With a token URL, the service's user name and secret are an OAuth client's."""
        self._timeout_s = timeout_s
        self._service = self._with_token(service, token_url) if token_url else service

    def check(self) -> None:
        statement = self._ask(self._service, "the request for its capabilities", "/metadata")
        if not str(statement.get("fhirVersion")).startswith("4."):
            raise DicomError(f"{self._service} does not say that it speaks FHIR R4.")
        self.search_patients("", "clearlumen-connection-test")  # the former needs no credentials

    def search_patients(self, system: str, value: str) -> Json:
        parts = (re.sub(r"[\\|,$]", r"\\\g<0>", part) for part in (system, value) if part)
        query = urlencode({"identifier": "|".join(parts)}, quote_via=quote)
        found = self._ask(self._service, "the search for the patient", f"/Patient?{query}")
        if found.get("resourceType") != "Bundle":
            raise DicomError(f"{self._service} did not answer the search with a Bundle.")
        return found

    def transact(self, bundle: Json) -> None:
        answer = self._ask(self._service, "the report", "", json.dumps(bundle).encode())
        responses = [each.get("response") for each in objects(answer, "entry")]
        if len(responses) != len(bundle["entry"]) or not all(
            isinstance(r, dict) for r in responses
        ):
            raise DicomError(f"{self._service} did not confirm each part of the transaction.")
        # A transaction is all or nothing, but some servers answer it as they would a batch.
        for response in filter(None, responses):
            if not (status := str(response.get("status"))).startswith("2"):
                cause = f"{self._service} answered a part of the report with {status[:3]}."
                raise RejectedError(cause, _issues(response.get("outcome")), is_partial=True)

    def _with_token(self, service: WebService, token_url: str) -> WebService:
        login = {"username": quote_plus(service.username), "secret": quote_plus(service.secret)}
        issuer = WebService(token_url, tls=service.tls, **login)
        form = "application/x-www-form-urlencoded"
        grant = b"grant_type=client_credentials"
        token = self._ask(issuer, "the request for a token", "", grant, form).get("access_token")
        if not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token)):
            raise PeerRefusalError(f"{issuer} gave no access token.")
        return replace(service, username="", secret=token)

    def _ask(
        self, service: WebService, what: str, path: str, body: bytes = b"", kind: str = FHIR_JSON
    ) -> Json:
        headers = {"Accept": f"{FHIR_JSON}, application/json"}
        if body:
            headers |= {"Content-Type": kind, "Content-Length": str(len(body))}
        path = path or ("" if urlsplit(service.url).path else "/")
        options: dict[str, Any] = {"also_read": EXPLAINED, "timeout_s": self._timeout_s}
        with service.request(what, path, headers, [body] if body else None, **options) as response:
            status, content = response.status, response.read(LARGEST_ANSWER)
            is_cut_short = bool(response.length_remaining)
        try:
            answer = json.loads(content)
        except (ValueError, RecursionError):
            answer = None
        if status in EXPLAINED:
            raise RejectedError(str(service.refusal(what, status)), _issues(answer))
        if not isinstance(answer, dict):
            failure = RetriableDicomError if is_cut_short else DicomError
            raise failure(f"{service} did not answer {what} with whole JSON.")
        return answer


def objects(parent: Any, name: str) -> list[Json]:
    """The objects in a list of an answer, whatever else a server has put there."""
    found = parent.get(name) if isinstance(parent, dict) else None
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _issues(outcome: Any) -> str:
    texts = []
    for issue in objects(outcome, "issue"):
        details = issue.get("details")
        text = details.get("text") if isinstance(details, dict) else None
        texts += list(filter(None, [text, issue.get("diagnostics")])) or [issue.get("code", "")]
    return "; ".join(dict.fromkeys(map(str, texts)))
