"""The files of deploy/, read as Compose and systemd read them."""

import re
import shutil
import subprocess

import yaml

from tests.system.installation import CHECKOUT

DEPLOY = CHECKOUT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
PORTAL_HOST = "portal.test"


def configured(folder):
    """A copy of the compose folder, after ./configure."""
    shutil.copytree(DEPLOY / "compose", folder, ignore=shutil.ignore_patterns("*.env", "tls"))
    subprocess.run([folder / "configure", PORTAL_HOST], check=True, capture_output=True)
    return folder


def assignments(text):
    return dict(re.findall(r"(\w+)=(\S+)", text))


def services(folder):
    given = assignments((folder / ".env").read_text())

    def value(match):
        name, how, default = match.groups()
        return given[name] if how == "?" else given.get(name, default)

    text = re.sub(r"\$\{(\w+):([-?])([^}]*)\}", value, (folder / "compose.yaml").read_text())
    return yaml.safe_load(text)["services"]


def is_ours(service):
    return service["image"].startswith("clearlumen")


def unit_commands(instance):
    units = sorted(DEPLOY.glob("systemd/*.service"))
    lines = {each.stem: re.search("ExecStart=(.*)", each.read_text())[1] for each in units}
    return {name: line.replace("%i", instance).split() for name, line in lines.items()}
