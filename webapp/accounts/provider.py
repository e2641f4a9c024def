"""Ask the OpenID Connect provider who a visitor is. Authlib checks state, nonce and the token."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from webapp.accounts.identities import Claims, groups_in

TIMEOUT_S = 10


class ProviderError(Exception):
    """Its text is for the administrator, and holds no token."""


def send_to_provider(request: HttpRequest) -> HttpResponse:
    # On a shared computer, the provider's own session would undo signing out and the idle limit.
    options = {} if settings.ENVIRONMENT.oidc_reuse_session else {"prompt": "login"}
    back = request.build_absolute_uri(reverse("provider-callback"))
    with _client() as client:
        response: HttpResponse = client.authorize_redirect(request, back, **options)
    return response


def read_claims(request: HttpRequest) -> Claims:
    with _client() as client:
        token = client.authorize_access_token(request)
        # Without an ID token, `userinfo` would be whatever the answer held, unchecked.
        if "id_token" not in token:
            raise ProviderError("The provider sent no ID token.")
        claims = dict(token["userinfo"])
        if not groups_in(claims) and "userinfo_endpoint" in client.server_metadata:
            more = dict(client.userinfo(token=token))
            if more.get("sub") != claims["sub"]:  # OpenID Connect Core, 5.3.2
                raise ProviderError("The user info is not that of the ID token's subject.")
            claims = more | claims
        if not groups_in(claims):  # Keycloak puts roles in the access token alone, by default
            claims = _access_claims(client, token["access_token"], claims) | claims
    return claims


def _access_claims(client: Any, access_token: str, identity: Claims) -> Claims:
    """Empty, unless it is a JWT that the provider signed for this person and for us."""
    expected = {
        "iss": identity["iss"],
        "sub": identity["sub"],
        "azp": settings.ENVIRONMENT.oidc_client_id,
    }
    keys = KeySet.import_key_set(client.fetch_jwk_set())
    algorithms = client.server_metadata.get("id_token_signing_alg_values_supported")
    try:
        claims = jwt.decode(access_token, keys, algorithms).claims
    except (JoseError, ValueError):
        return {}
    return claims if all(claims.get(name) == expected[name] for name in expected) else {}


@contextmanager
def _client() -> Iterator[Any]:
    """A new one each time, so that the provider's keys and addresses are never stale."""
    provider = settings.ENVIRONMENT
    scopes = dict.fromkeys(["openid", *provider.oidc_scopes.replace(",", " ").split()])
    authorities = provider.oidc_ca_file or ssl.get_default_verify_paths().cafile
    try:
        yield OAuth().register(
            "provider",
            client_id=provider.oidc_client_id,
            client_secret=settings.PROVIDER_SECRET or None,
            server_metadata_url=f"{provider.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(scopes),
                "code_challenge_method": "S256",
                "default_timeout": TIMEOUT_S,
                "verify": str(authorities) if authorities else True,
            },
        )
    # The errors of requests are OSErrors. Authlib raises RuntimeError for incomplete metadata.
    except (AuthlibBaseError, JoseError, OSError, RuntimeError, ValueError) as error:
        raise ProviderError(f"{type(error).__name__}: {error}"[:300]) from error
