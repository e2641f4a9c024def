"""A signed-in user of a running server, and a program with a token."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import requests

from benchmarks import servers
from benchmarks.servers import PATIENCE_S, Server
from benchmarks.timing import CLEARLUMEN, BenchmarkError, Run, environment

USER = "benchmark"
POLL_S = 0.05


class Portal:
    def __init__(self, server: Server, url: str, token: str) -> None:
        self._server, self._url = server, url.rstrip("/")
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy lies between us and loopback
        self._session.headers["Authorization"] = f"Bearer {token}"

    def ask(self, address: str, method: str = "GET", **options: Any) -> requests.Response:
        if token := self._session.cookies.get("clearlumen_csrf"):
            self._session.headers["X-CSRFToken"] = token
        response = self._session.request(method, self._url + address, timeout=PATIENCE_S, **options)
        if response.is_redirect or not response.ok:
            raise BenchmarkError(f"{address} answered {response.status_code}.")
        return response

    def send_file(self, address: str, path: Path, fields: Mapping[str, str]) -> Any:
        """By curl, since requests would first build the whole body in memory."""
        command = ["curl", "--silent", "--show-error", "--fail", "--noproxy", "*", "--header", "@-"]
        for name, value in {**fields, "file": f"@{path}"}.items():
            command += ["--form", f"{name}={value}"]
        token = f"Authorization: {self._session.headers['Authorization']!s}".encode()
        return json.loads(subprocess.check_output([*command, self._url + address], input=token))

    def wait_for(self, address: str, field: str) -> Any:
        """The field of an API answer, once it is filled."""
        deadline = time.monotonic() + PATIENCE_S
        while not (value := (answer := self.ask(address).json())[field]):
            if answer.get("reason") or time.monotonic() > deadline:
                raise BenchmarkError(f"{address} gave no {field}. {answer.get('reason', '')}")
            time.sleep(POLL_S)
        return value

    def time(self, action: Callable[[], object]) -> Run:
        """With the server's CPU time and memory."""
        start, idle_cpu_s = time.perf_counter(), self._server.cpu_s()
        action()
        wall_s = time.perf_counter() - start
        return Run(wall_s, self._server.cpu_s() - idle_cpu_s, self._server.peak_mb())


@contextmanager
def signed_in(folder: Path, *options: str) -> Iterator[Portal]:
    """Serves `folder`/home, with the options of `clearlumen serve`."""
    password = token_urlsafe()

    def run(words: str, given: str = "") -> str:
        command = [*map(str, CLEARLUMEN), *words.split()]
        settings = environment(home=folder / "home")
        return subprocess.check_output(command, input=given, text=True, env=settings).strip()

    run(f"user add {USER} --role clinician --role administrator --password-stdin", password)
    token = run(f"token add {USER} --user {USER} --scope studies --scope upload --scope quality")
    with servers.clearlumen(folder, *options) as server:
        [url] = re.findall(r"Portal: +(\S+)", (folder / "log").read_text())
        portal = Portal(server, url, token)
        portal.ask("/login/")
        form = {"username": USER, "password": password}
        if "/login/" in portal.ask("/login/", "POST", data=form).url:
            raise BenchmarkError("Signing in failed.")
        yield portal
