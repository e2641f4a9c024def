"""Keep the files true to the product. `python -m tests.deploy.rehearse` runs their commands."""

import re
import subprocess
import tomllib

import click
import pytest

from tests.deploy.stack import (
    DEPLOY,
    DOCKERFILE,
    assignments,
    configured,
    is_ours,
    services,
    unit_commands,
)
from tests.system.installation import CHECKOUT
from webapp.cli import main
from webapp.config.databases import POSTGRESQL, describe_database
from webapp.config.environment import read_environment
from webapp.config.home import SHORTEST_KEY


@pytest.fixture
def compose(tmp_path):
    return configured(tmp_path / "compose")


def parse(arguments):
    command, rest = main, list(arguments)
    while isinstance(command, click.Group):
        command = command.get_command(None, rest.pop(0))
    command.make_context("clearlumen", rest)


def test_every_command_is_one_that_the_product_takes(compose):
    for service in filter(is_ours, services(compose).values()):
        parse(service["command"])
        if probe := service["healthcheck"].get("test"):
            parse(probe[2:])
            assert probe[-1] == service["command"][-1]
    for _, *arguments in unit_commands("analysis").values():
        parse(arguments)


def test_the_services_agree_on_addresses_and_passwords(compose, monkeypatch):
    stack = services(compose)
    for service in filter(is_ours, stack.values()):
        with monkeypatch.context() as patch:
            for name, value in service["environment"].items():
                patch.setenv(name, str(value))
            environment = read_environment()
        database = describe_database(environment.database_url, None)
        assert (database["ENGINE"], database["HOST"]) == (POSTGRESQL, "database")
        assert database["PASSWORD"] == stack["database"]["environment"]["POSTGRES_PASSWORD"]
        assert environment.broker_url == f"redis://:{stack['broker']['command'][-1]}@broker"
        assert str(environment.tls_proxy) == stack["proxy"]["networks"]["outside"]["ipv4_address"]
    assert f"portal:{environment.http_port}" in (compose / "Caddyfile").read_text()
    assert stack["node"]["ports"][0].endswith(f":{environment.dicom_port}")
    assert {name for name in stack if "ports" in stack[name]} == {"node", "proxy", "orthanc"}


def test_passwords_are_new_and_private_and_never_replaced(compose, tmp_path):
    first, second = (each / ".env" for each in (compose, configured(tmp_path / "other")))
    ours, theirs = assignments(first.read_text()), assignments(second.read_text())
    for name in ours.keys() - {"PORTAL_HOST"}:
        assert len(ours[name]) >= SHORTEST_KEY and ours[name] != theirs[name]
        assert f"{name}:-" not in (compose / "compose.yaml").read_text()
    assert first.stat().st_mode & 0o077 == 0
    assert subprocess.run([compose / "configure", "other"], capture_output=True).returncode == 1
    assert assignments(first.read_text()) == ours


def test_the_image_gets_all_of_the_wheel_and_does_not_run_as_root():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    copied = {word for line in re.findall(r"COPY (\w.*) \S+", DOCKERFILE) for word in line.split()}
    assert copied > set(project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"])
    assert copied == set(re.findall("!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text()))
    extras = assignments(DOCKERFILE)["EXTRAS"].split(",")
    assert set(extras) < project["project"]["optional-dependencies"].keys()
    assert "-c constraints.txt" in DOCKERFILE and "\nUSER 10001" in DOCKERFILE
