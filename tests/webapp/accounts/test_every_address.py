"""Every address, by every method, as every role, as a user with no role and as nobody."""

import re
from copy import deepcopy
from io import BytesIO
from zipfile import ZipFile, is_zipfile

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.webapp.accounts.furnished import IDENTIFIERS, furnish, import_preview
from webapp.api.scopes import Scope

CLINICIAN, AUDITOR, ADMINISTRATOR = {"clinician"}, {"auditor"}, {"administrator"}
ANY_ROLE = CLINICIAN | AUDITOR | ADMINISTRATOR
EVERYONE = ANY_ROLE | {"no-role", "nobody"}

# The first that matches a whole route counts. A route that none matches fails the test.
MAY_OPEN = {
    "login/|logout/|session/|oidc/(login|callback)/|healthz|livez|readyz|api/v1/": EVERYONE,
    "metrics": set(),  # only its own token opens it
    "account/": ANY_ROLE,
    "|(studies|results|key-frames|upload|labelling|recalls)/.*": CLINICIAN,
    "quality/(targets|endoscopists)/.*": ADMINISTRATOR,
    "quality/import/.*": CLINICIAN | ADMINISTRATOR,
    "quality/.*": ANY_ROLE,
    "(audit|users|tokens|peers|ehr|deliveries|pulls|models|retention)/.*": ADMINISTRATOR,
    "recall-intervals/": ADMINISTRATOR,
    "api/v1/(studies|changes|uploads).*": CLINICIAN,
    "api/v1/(quality|openapi.json)": ANY_ROLE,
}
NAMES_PATIENTS = "audit/"  # by design: it answers who saw a patient
NOT_THERE = ("api/v1/", "oidc/login/", "oidc/callback/")  # no provider is configured
ARGUMENTS = {"version": 1, "number": 1, "step": 1, "kind": "frames", "name": "preparation"}
ARGUMENTS |= dict.fromkeys(["recording", "chunk", "position", "row", "offset"], 0)


def routes(patterns=None, start=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = start + re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(each.pattern).strip("^$"))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def granted(route):
    rows = [who for pattern, who in MAY_OPEN.items() if re.fullmatch(pattern, route)]
    assert rows, f"Say in MAY_OPEN who may open {route}"
    return rows[0]


def address_of(route, objects):
    def argument(match):
        is_row = match[1] in ("pk", "id", "destination_id")
        return str(objects[route[: match.start()]].pk if is_row else ARGUMENTS[match[1]])

    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", argument, route)


def visit(client, method, address, headers):
    """It changes nothing. Returns whether it was let in, the first status, and all that it saw."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        answer = client.generic(method, address, headers=headers)
        target = answer.headers.get("Location", "")
        is_sent_away = target.startswith("/login/?") or (address == "/" and target)
        last = client.get(target, follow=True) if target and not is_sent_away else answer
        content = last.getvalue()
        transaction.set_rollback(True)
    if is_zipfile(BytesIO(content)):
        with ZipFile(BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    client.cookies = cookies
    is_let_in = answer.status_code not in (401, 403) and not is_sent_away
    return is_let_in, answer.status_code, f"{last.headers} {content.decode(errors='replace')}"


def test_each_visitor_opens_what_the_table_grants_and_only_clinicians_see_patients(
    push,
    work,
    video,
    tmp_path,
    client_as,
    bearer,
    django_user_model,
):
    tokens = {who: bearer(*Scope.values, owner=who) for who in sorted(EVERYONE - {"nobody"})}
    clients = {who: client_as(*{who} & ANY_ROLE, username=who) for who in tokens}
    objects = furnish(push, work, video, tmp_path, clients["clinician"])
    secrets = [*IDENTIFIERS, objects["studies/"].uid, "'video/", "'image/"]
    tell_tales = re.compile("|".join(map(re.escape, secrets)), re.IGNORECASE)
    faults, seen_by_clinician = [], set()
    for who in ["clinician", *sorted(EVERYONE - CLINICIAN)]:
        client = clients.get(who, Client())
        objects["quality/import/"] = import_preview(client)
        for route in routes():
            address, is_api = address_of(route, objects), re.match("api/v1/.", route)
            headers, statuses = tokens.get(who) if is_api else {}, set()
            for method in ("GET", "POST", "PUT"):
                is_let_in, status, seen = visit(client, method, address, headers)
                statuses.add(status)
                # A view that checks a token of its own looks at the method first.
                is_no_route = (is_api or route == "metrics") and status == 405
                if is_let_in != (who in granted(route)) and not is_no_route:
                    faults.append(f"{who}: {method} {address} answers {status}")
                if is_api and visit(client, method, address, {})[1] not in (401, 405):
                    faults.append(f"{who}: {method} {address} needs no token")
                found = set(tell_tales.findall(seen))
                if who == "clinician":
                    seen_by_clinician |= found
                elif found and not (who == "administrator" and route.startswith(NAMES_PATIENTS)):
                    faults.append(f"{who}: {method} {address} shows {found}")
            if 500 in statuses or (statuses <= {404, 405} and route not in NOT_THERE):
                faults.append(f"{who}: {address} has nothing behind it: {statuses}")
    assert not faults, "\n".join(faults)
    assert {"Quillfeather", "PID-73519", "ACC-86420", "'video/", "'image/"} <= seen_by_clinician
