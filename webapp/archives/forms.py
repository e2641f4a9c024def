"""A peer's settings, checked in the same way for the page and the command line."""

import re
from collections.abc import Callable
from typing import Any

from django import forms

from webapp.archives.registry import save_peer, settings_of
from webapp.config.environment import check_ae_title
from webapp.peers.addresses import check_host, check_source, check_url
from webapp.peers.models import Peer
from webapp.peers.options import DeliverBy, PullBy, ResultKind, Results


class CheckedField(forms.CharField):
    def __init__(self, check: Callable[[str], Any], **options: Any) -> None:
        super().__init__(max_length=2000, **options)
        self._check = check

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self._check(text) if text else text
        except ValueError as error:
            raise forms.ValidationError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error


def secret_field(label: str) -> forms.RegexField:
    return forms.RegexField(
        r"^[^\x00-\x1f\x7f]*\Z",
        label=label,
        required=False,
        max_length=8000,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Empty keeps the present one, unless the URL or the user name changes.",
    )


def split(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^,\s]+", text)))


class PeerForm(forms.Form):
    ae_title = CheckedField(check_ae_title, label="AE title")
    host = CheckedField(check_host, help_text="Its name or IP address. It may send from there.")
    port = forms.IntegerField(
        label="DICOM port",
        required=False,
        min_value=1,
        max_value=65535,
        help_text="Where it listens. Leave it empty if it only sends, or speaks only DICOMweb.",
    )
    allow_from = CheckedField(
        lambda text: [check_source(each) for each in split(text)],
        label="It may also send from",
        required=False,
        help_text="Hosts or networks such as 10.1.2.0/24, separated by commas.",
    )
    results = forms.ChoiceField(label="Results that it gets", choices=Results)
    forward_to = forms.ModelMultipleChoiceField(
        Peer.objects.none(),
        to_field_name="ae_title",
        label="Results of its studies also go to",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": "There is no other peer %(value)s."},
    )
    unsigned = forms.BooleanField(
        label="Send unsigned results",
        required=False,
        help_text="Of pushed studies, as soon as they are scored. Signed reports always go.",
    )
    kinds = forms.MultipleChoiceField(
        label="Kinds of object",
        choices=ResultKind,
        widget=forms.CheckboxSelectMultiple,
        help_text="Untick Segmentations if this archive is viewed with OHIF, which "
        "crashes on opening one of an endoscopy video. The key images show the same outlines.",
    )
    deliver_by = forms.ChoiceField(label="Deliver by", choices=DeliverBy)
    commitment = forms.BooleanField(
        label="Ask for Storage Commitment",
        required=False,
        help_text="A result then counts as delivered only once the peer has committed to it.",
    )
    pull_by = forms.ChoiceField(
        label="Pull old studies by",
        choices=PullBy,
        help_text="For C-MOVE, the peer must know this node as a destination.",
    )
    tls = forms.BooleanField(
        label="DICOM over TLS",
        required=False,
        help_text="Both ways, with certificates. A plain call in its name is then refused.",
    )
    certificate_name = forms.CharField(
        label="Name in its certificate",
        required=False,
        max_length=253,
        help_text="Only if it is not the host.",
    )
    url = CheckedField(
        check_url,
        label="DICOMweb URL",
        required=False,
        help_text="Such as https://pacs.example.org/dicom-web",
    )
    username = forms.CharField(
        label="User name",
        required=False,
        max_length=200,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text="Empty for a bearer token.",
    )
    secret = secret_field("Password or bearer token")

    def __init__(self, data: Any = None, *, peer: Peer | None = None) -> None:
        super().__init__(data, initial=as_entered(peer or Peer()), label_suffix="")
        self._peer = peer
        self.fields["ae_title"].disabled = peer is not None
        others = Peer.objects.filter(active=True).exclude(pk__in=[peer.pk] if peer else [])
        self.fields["forward_to"].queryset = others  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        values, peer = self.cleaned_data, self._peer
        if self.errors:
            return values
        if not peer and Peer.objects.filter(ae_title=values["ae_title"], active=True).exists():
            self.add_error("ae_title", "There is already a peer with this AE title.")
        if not values["url"] and values["deliver_by"] == DeliverBy.STOW:
            self.add_error("deliver_by", "STOW-RS needs a DICOMweb URL.")
        if not values["url"] and values["pull_by"] == PullBy.WADO:
            self.add_error("pull_by", "WADO-RS needs a DICOMweb URL.")
        if values["commitment"] and not values["port"]:
            self.add_error("commitment", "Storage Commitment needs a DICOM port.")
        if not values["username"] and not values["secret"].isascii():
            self.add_error("secret", "A bearer token is ASCII. Is the user name missing?")
        for each in values["forward_to"]:
            if not each.takes_signed:
                self.add_error("forward_to", f"{each} is set to get no results.")
        return values

    def save(self, *, actor: str, address: str = "") -> Peer:
        values, peer = dict(self.cleaned_data), self._peer
        # A secret that nobody may read must not be sent to whichever address is typed next.
        if peer and (peer.url, peer.username) == (values["url"], values["username"]):
            values["secret"] = values["secret"] or None
        return save_peer(**values, actor=actor, address=address)


def as_entered(peer: Peer) -> dict[str, Any]:
    return settings_of(peer) | {"allow_from": ", ".join(peer.allow_from)}
