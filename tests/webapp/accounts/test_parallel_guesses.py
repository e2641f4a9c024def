"""Real processes. On PostgreSQL each has a home of its own."""

import sys
from contextlib import ExitStack
from subprocess import PIPE, Popen

import pytest

from tests.system.installation import CHECKOUT, Site
from tests.system.services import PostgreSQL
from tests.webapp.accounts.visits import PASSWORD


def send(portal, *passwords):
    print(*passwords, sep=",", file=portal.stdin, flush=True)


def answers(portal):
    """How many passwords it checked, and its statuses."""
    checked = 0
    while (line := portal.stdout.readline()) == "checking\n":
        checked += 1
    return checked, line.split()


@pytest.mark.parametrize("vendor", ["sqlite", "postgresql"])
def test_parallel_guesses_get_no_more_tries_than_are_left(vendor, tmp_path):
    variables = Site(tmp_path).environment
    with ExitStack() as stack:
        if vendor == "postgresql":
            keys = dict.fromkeys(["CLEARLUMEN_AUDIT_KEY", "CLEARLUMEN_SECRET_KEY"], "k" * 32)
            variables |= stack.enter_context(PostgreSQL()).variables | keys

        def start(name):
            home = {"CLEARLUMEN_HOME": str(tmp_path / (name if vendor == "postgresql" else "home"))}
            command = [sys.executable, "-m", "tests.webapp.accounts.guessers"]
            options = {"stdin": PIPE, "stdout": PIPE, "text": True, "cwd": CHECKOUT}
            portal = stack.enter_context(Popen(command, env=variables | home, **options))
            assert portal.stdout.readline() == "ready\n"
            return portal

        one, other = start("one"), start("other")
        send(other, *"abcd")
        assert answers(other) == (4, ["200"] * 4)
        send(one, *"efghijk")
        assert one.stdout.readline() == "checking\n"
        send(other, PASSWORD)
        assert answers(other) == (0, ["429"])
        assert answers(one) == (0, ["429"] * 7)
