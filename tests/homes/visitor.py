"""A clinician at a running portal, without a browser."""

import json
import re
from http.cookiejar import CookieJar
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.system.installation import PASSWORD, PATIENCE_S, USER


class Visitor:
    """Any answer of 400 or more raises."""

    def __init__(self, url, *handlers):
        self.url, self.cookies = url, CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies), *handlers)
        self.opener.addheaders = [("Referer", url)]
        self.get("/login/")
        assert "Sign out" in self.post("/login/", username=USER, password=PASSWORD)

    def get(self, path, body=None):
        with self.opener.open(urljoin(self.url, path), body, PATIENCE_S) as response:
            return response.read()

    def page(self, path):
        return self.get(path).decode()

    def post(self, path, **fields):
        [token] = [each.value for each in self.cookies if each.name.endswith("csrf")]
        return self.get(path, urlencode(fields | {"csrfmiddlewaretoken": token}).encode()).decode()

    def correct(self, study, **fields):
        """Returns what signing those corrections needs."""
        page = self.page(f"/studies/{study}/")
        fields |= re.findall(r'name="(stamp|seen)" value="(\w+)"', page)
        answer = json.loads(self.post(f"/studies/{study}/correct/", **fields))
        return fields | {name: answer[name] for name in ("stamp", "seen")}

    def sign(self, study, **fields):
        self.post(f"/studies/{study}/sign/", **self.correct(study, **fields))
        assert self.get(f"/studies/{study}/report-1.pdf").startswith(b"%PDF")
