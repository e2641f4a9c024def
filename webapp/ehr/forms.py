"""A destination's settings, checked in the same way for the page and the command line."""

from typing import Any

from django import forms

from webapp.archives.forms import CheckedField, secret_field
from webapp.ehr.destinations import find_destination, save_destination, settings_of
from webapp.peers.addresses import check_host, check_url
from webapp.peers.models import Destination
from webapp.peers.options import AccessionField, Protocol

FIELDS = {
    Protocol.HL7: [
        *("host", "port", "tls", "accession_field"),
        *("sending_facility", "receiving_application", "receiving_facility"),
    ],
    Protocol.FHIR: ["url", "patient_system", "username", "secret", "token_url"],
}
REQUIRED = {Protocol.HL7: ["host", "port"], Protocol.FHIR: ["url"]}
# A secret that nobody may read must not be sent to whichever address is typed next.
SECRET_BELONGS_TO = ["url", "token_url", "username"]


def _text(label: str, help_text: str) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off"})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=200, widget=widget
    )


class DestinationForm(forms.Form):
    name = forms.RegexField(
        r"^\w[\w .-]*\Z",
        max_length=40,
        strip=True,
        error_messages={"invalid": "Use letters, digits, spaces, dots and hyphens."},
    )
    protocol = forms.ChoiceField(label="Send by", choices=Protocol)
    unsigned = forms.BooleanField(
        label="Send unsigned results",
        required=False,
        help_text="Of pushed studies, as preliminary. Signed reports always go.",
    )
    issuer = _text("Issuer of patient IDs", "For studies that name none.")
    certificate_name = _text("Name in its certificate", "Only if it is not the host.")

    host = CheckedField(check_host, required=False, help_text="Its name or IP address.")
    port = forms.IntegerField(label="MLLP port", required=False, min_value=1, max_value=65535)
    tls = forms.BooleanField(label="MLLP over TLS", required=False)
    accession_field = forms.ChoiceField(label="Accession number in", choices=AccessionField)
    sending_facility = _text("Sending facility", "MSH-4. Empty means CLEARLUMEN.")
    receiving_application = _text("Receiving application", "MSH-5. Empty means the name.")
    receiving_facility = _text("Receiving facility", "MSH-6. Empty means the name.")

    url = CheckedField(
        check_url,
        label="Base URL",
        required=False,
        help_text="Such as https://ehr.example.org/fhir",
    )
    patient_system = forms.RegexField(
        r"^[a-z][a-z0-9+.-]*:\S+\Z",
        label="Patient identifier system",
        required=False,
        max_length=200,
        strip=True,
        help_text="The URI under which the server files your patient IDs.",
        error_messages={"invalid": "Give a URI, such as urn:oid:1.2.3."},
    )
    username = _text("User name or client ID", "Empty for a bearer token.")
    secret = secret_field("Password, client secret or bearer token")
    token_url = CheckedField(
        check_url, label="Token URL", required=False, help_text="For OAuth client credentials."
    )

    def __init__(self, data: Any = None, *, destination: Destination | None = None) -> None:
        super().__init__(data, initial=settings_of(destination or Destination()), label_suffix="")
        self._destination = destination
        self.fields["name"].disabled = destination is not None

    def clean(self) -> dict[str, Any]:
        values, blank = self.cleaned_data, Destination()
        if not (protocol := values.get("protocol")):
            return values
        for name in (each for other in FIELDS if other != protocol for each in FIELDS[other]):
            self.errors.pop(name, None)  # the page hides it
            values[name] = getattr(blank, name)
        for name in REQUIRED[protocol]:
            if name in values and not values[name]:
                self.add_error(name, "This field is required.")
        if self.errors:
            return values
        if not self._destination and find_destination(values["name"]):
            self.add_error("name", "There is already a destination with this name.")
        if values["token_url"] and not values["username"]:
            self.add_error("username", "A token URL needs a client ID.")
        elif not values["username"] and not values["secret"].isascii():
            self.add_error("secret", "A bearer token is ASCII. Is the user name missing?")
        return values

    def save(self, *, actor: str, address: str = "") -> Destination:
        values, before = dict(self.cleaned_data), self._destination
        if before and all(getattr(before, name) == values[name] for name in SECRET_BELONGS_TO):
            values["secret"] = values["secret"] or None
        return save_destination(**values, actor=actor, address=address)
