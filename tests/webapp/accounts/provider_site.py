"""A program: an OpenID Connect provider on django-oauth-toolkit, which shares no code with Authlib.

Its arguments are a folder and the addresses that it may send browsers back to. It prints its port.
"""

import json
import sys
from secrets import token_hex

import django
import waitress
from django.conf import settings
from jwcrypto.jwk import JWK
from jwcrypto.jwt import JWT

FOLDER, *CALLBACKS = sys.argv[1:]
KEY = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None).decode()
FORM = '<form method="post"><input name="subject" aria-label="Subject"><button>Go</button></form>'

settings.configure(
    SECRET_KEY=KEY,
    ROOT_URLCONF="__main__",
    ALLOWED_HOSTS=["127.0.0.1"],
    LOGIN_URL="/login",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{FOLDER}/db"}},
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")),
        "oauth2_provider",
    ],
    MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "sessions", "oauth2_provider"]),
    MIDDLEWARE=[
        "__main__.canned_answers",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": KEY,
        "ACCESS_TOKEN_GENERATOR": "__main__.access_token",
        "PKCE_REQUIRED": True,
        "SCOPES": {"openid": "", "profile": ""},
        "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
    },
)
django.setup()

from django.contrib import auth  # noqa: E402
from django.core.handlers.wsgi import WSGIHandler  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.http import HttpResponse, JsonResponse  # noqa: E402
from django.shortcuts import redirect  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402

told = {"claims": {}, "answers": {}}


class Validator(OAuth2Validator):
    oidc_claim_scope = None

    def get_additional_claims(self, request):
        return told["claims"] | {"sub": request.user.username}


def canned_answers(get_response):
    def respond(request):
        answer = told["answers"].get(request.path)
        return JsonResponse(answer) if answer else get_response(request)

    return respond


def access_token(request):
    """Opaque, or a JWT as Keycloak's is."""
    if not told.get("access_claims"):
        return token_hex()
    key = JWK.from_pem(KEY.encode())
    token = JWT(
        {"alg": "RS256", "kid": key.thumbprint()}, told["access_claims"] | {"jti": token_hex()}
    )
    token.make_signed_token(key)
    return token.serialize()[:-4] + "AAAA" if told["is_forged"] else token.serialize()


def tell(request):
    """The next visitor's claims, and answers that replace the provider's own."""
    told.update(json.loads(request.body))
    return HttpResponse()


def login(request):
    if request.method != "POST":
        return HttpResponse(FORM)
    user, _ = auth.get_user_model().objects.get_or_create(username=request.POST["subject"])
    auth.login(request, user)
    return redirect(request.GET["next"])


urlpatterns = [path("tell", tell), path("login", login), path("", include("oauth2_provider.urls"))]

call_command("migrate", run_syncdb=True, verbosity=0)
Application.objects.create(
    client_id="clearlumen",
    client_secret="a-secret",
    client_type="confidential",
    authorization_grant_type="authorization-code",
    algorithm="RS256",
    skip_authorization=True,
    redirect_uris=" ".join(CALLBACKS),
)
server = waitress.create_server(WSGIHandler(), host="127.0.0.1", port=0)
print(server.effective_port, flush=True)
server.run()
