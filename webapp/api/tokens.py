"""Making, finding and revoking tokens. A secret is shown once, and only its hash is kept."""

import secrets
from datetime import timedelta

from django import forms
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from webapp.accounts.models import User
from webapp.accounts.users import account_switching
from webapp.api.models import Token
from webapp.api.scopes import MOST_DAYS, USUAL_DAYS, Scope, open_to
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.common.text import text_digest

PREFIX = "clt_"  # so that people and secret scanners know it when they see it


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="The program that will use it.")
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        to_field_name="username",
        empty_label="Choose",
        help_text="The token acts in this user's name, and never beyond their roles.",
        error_messages={"invalid_choice": "There is no such active user."},
    )
    scopes = forms.MultipleChoiceField(choices=Scope.choices, widget=forms.CheckboxSelectMultiple)
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS
    )

    def clean(self) -> None:
        if owner := self.cleaned_data.get("owner"):
            for scope in sorted(set(self.cleaned_data.get("scopes", [])) - open_to(owner.roles)):
                self.add_error("scopes", f"The roles of {owner} do not allow the scope {scope}.")

    @transaction.atomic
    def issue(self, *, actor: str, address: str = "") -> str:
        """Returns the secret."""
        given, secret = self.cleaned_data, PREFIX + secrets.token_urlsafe(32)
        token = Token.objects.create(
            owner=given["owner"],
            name=given["name"],
            digest=text_digest(secret),
            scopes=sorted(set(given["scopes"])),
            expires_at=timezone.now() + timedelta(days=given["days"]),
        )
        new = {
            "name": token.name,
            "owner": token.owner.username,
            "scopes": token.scopes,
            "expires": token.expires_at.isoformat(timespec="seconds"),
        }
        record(Action.TOKEN_CHANGED, actor, address=address, detail=f"Made {token}.", new=new)
        return secret


@transaction.atomic
def revoke(token: Token, *, actor: str, address: str = "") -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record(
            Action.TOKEN_CHANGED,
            actor,
            address=address,
            detail=f"Revoked {token}.",
            old={"state": token.state},
            new={"state": "revoked"},
        )


@receiver(account_switching)
def revoke_all(user: User, actor: str, address: str, **_: object) -> None:
    """On enabling too: an account that an earlier release disabled still has its tokens."""
    for token in Token.objects.filter(owner=user, revoked_at=None, expires_at__gt=timezone.now()):
        revoke(token, actor=actor, address=address)


def find(authorization: str) -> Token | None:
    """The token that an Authorization header bears, in whatever state."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    return Token.objects.select_related("owner").filter(digest=text_digest(secret.strip())).first()
