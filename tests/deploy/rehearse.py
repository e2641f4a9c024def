"""Run the commands of deploy/ as plain processes, with their own variables, paths and ports.

    sudo python -m tests.deploy.rehearse VENV

VENV is an install that any user may run, made as the Dockerfile makes it. Caddy, PostgreSQL, Redis
and Orthanc must be installed. All runs in a private network that has only loopback, with private
mounts, and as user 10001. This is no container engine: images, limits and sandboxes are not tried.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import HTTPSHandler, Request, urlopen

import trustme

from dicom_node.services.scu import Peer, store
from tests.deploy import stack
from tests.homes.visitor import Visitor
from tests.needs import program
from tests.system.installation import PASSWORD, USER, running, until
from tests.webapp import recordings

UID = 10001
AS_USER = {"user": UID, "group": UID, "extra_groups": [], "cwd": "/var/lib/clearlumen"}
POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1]
PATH = f"/opt/clearlumen/bin:{POSTGRES}:/usr/sbin:/usr/bin"
HOMES = [
    "lib/clearlumen",
    "lib/orthanc/db",
    "lib/postgresql/data",
    "backups/clearlumen",
    "cache",
    "run/postgresql",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def lay_out(folder, venv, compose, services):
    """The paths, names and addresses that the images and Compose would give."""
    run("ip", "link", "set", "lo", "up")
    proxy = services["proxy"]["networks"]["outside"]["ipv4_address"]
    run("ip", "address", "add", proxy, "dev", "lo")  # a caller of this address also comes from it
    shutil.copytree("/etc", folder / "etc", symlinks=True)
    run("mount", "--bind", folder / "etc", "/etc")
    names = f"localhost database broker node orthanc {stack.PORTAL_HOST}"
    Path("/etc/hosts").write_text(f"127.0.0.1 {names}\n{proxy} portal\n")
    with Path("/etc/passwd").open("a") as users:
        users.write(f"clearlumen:x:{UID}:{UID}::/var/lib/clearlumen:/bin/false\n")
    for top in ("/opt", "/var"):
        run("mount", "-t", "tmpfs", "none", top)
    Path("/opt/clearlumen").symlink_to(venv)
    for each in HOMES:
        run("install", "-d", "-o", str(UID), "-g", str(UID), "-m", "700", f"/var/{each}")
    Path("/etc/caddy/tls").mkdir(parents=True)
    shutil.copy(compose / "Caddyfile", "/etc/caddy")
    shutil.copy(compose / "orthanc.json", "/etc/orthanc")
    authority = trustme.CA()
    certificate = authority.issue_cert(stack.PORTAL_HOST)
    certificate.cert_chain_pems[0].write_to_path("/etc/caddy/tls/certificate.pem")
    certificate.private_key_pem.write_to_path("/etc/caddy/tls/key.pem")
    authority.configure_trust(tls := ssl.create_default_context())
    return tls


def rehearse_compose(folder, services, tls):
    image = stack.assignments(re.search(r"ENV (.*\\\n)*.*", stack.DOCKERFILE)[0])

    def options(name):
        service = services[name]
        variables = (image if stack.is_ours(service) else {}) | service.get("environment", {})
        others = {"PATH": PATH, "HOME": "/var/cache", "PGDATA": "/var/lib/postgresql/data"}
        return AS_USER | {"env": variables | others}

    def clearlumen(*arguments, **more):
        return run("clearlumen", *arguments, **options("clearlumen"), **more)

    def start(name, *entry_point):
        command = [*entry_point, *services[name]["command"]]
        processes.enter_context(running(command, folder / f"{name}.log", **options(name)))

    def wait_healthy(name):
        probe = services[name]["healthcheck"]["test"][1:]
        until(
            lambda: not subprocess.run(probe, capture_output=True, **options(name)).returncode,
            (folder / f"{name}.log").read_text,
        )

    # What the database's image does at its first start.
    database = services["database"]["environment"]
    (folder / "password").write_text(database["POSTGRES_PASSWORD"])
    user = ["-U", database["POSTGRES_USER"], "--pwfile", folder / "password"]
    run("initdb", *user, "-A", "scram-sha-256", "-E", "UTF8", "--no-sync", **options("database"))
    run(
        "postgres",
        "--single",
        "postgres",
        input="CREATE DATABASE clearlumen",
        **options("database"),
    )
    with ExitStack() as processes:
        start("database"), start("broker"), start("orthanc", "Orthanc")
        services["proxy"]["command"][0] = program("caddy")
        start("proxy")
        wait_healthy("database")
        parts = ["node", "portal", "delivery", "analysis"]
        for name in parts:
            start(name, "clearlumen")
        clearlumen("user", "add", USER, "--password-stdin", input=PASSWORD)
        clearlumen("peer", "add", "ORTHANC", "--host", "orthanc", "--port", "4242")
        for name in parts:
            wait_healthy(name)
        clearlumen("health", "--live")
        video = recordings.colonoscopy(folder / "video.dcm")
        store(Peer("CLEARLUMEN", "node", 11112), [video], calling_ae_title="ORTHANC")
        until(lambda: '"delivered"' in clearlumen("study", "list", "--json"))
        Visitor(f"https://{stack.PORTAL_HOST}:8443/", HTTPSHandler(context=tls)).sign(1)
        token = services["portal"]["environment"]["CLEARLUMEN_METRICS_TOKEN"]
        request = Request(
            "http://localhost:8000/metrics", None, {"Authorization": f"Bearer {token}"}
        )
        assert b'clearlumen_processes{role="node"} 1' in urlopen(request).read()
        assert urlopen("http://localhost:8000/readyz").status == 200
        print(clearlumen("doctor"), clearlumen("backup", "/var/backups/clearlumen"))
    lines = (folder / "analysis.log").read_text().splitlines()
    fields = [json.loads(line) for line in lines if line.startswith("{")]
    assert ("analysis", 1) in [(each["role"], each.get("study")) for each in fields]


def rehearse_units(folder):
    common = (stack.DEPLOY / "systemd/clearlumen-.service.d/common.conf").read_text()
    variables = stack.assignments(" ".join(re.findall("Environment=(.*)", common)))
    options, units = (
        AS_USER | {"env": variables | {"PATH": "/usr/bin"}},
        stack.unit_commands("node"),
    )
    [clearlumen, _] = units["clearlumen-server"]
    run("find", "/var/lib/clearlumen", "-mindepth", "1", "-delete")
    print(run(clearlumen, "restore", "/var/backups/clearlumen", **options))  # the stack's
    for name, roles in {"clearlumen-part@": ["node"], "clearlumen-server": []}.items():
        with running(units[name], log := folder / f"{name}.log", **options) as process:
            until(lambda: "is running" in log.read_text(), log.read_text)
            run(clearlumen, "health", *roles, **options)
            if not roles:
                print(*(run(*units[f"clearlumen-{job}"], **options) for job in ("backup", "audit")))
        assert process.returncode == 0


def main(venv, is_private=False):
    if not is_private:
        again = [sys.executable, "-m", __spec__.name, Path(venv).resolve(), "private"]
        os.execvp("unshare", ["unshare", "--net", "--mount", *again])
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        compose = stack.configured(folder / "compose")
        services = stack.services(compose)
        tls = lay_out(folder, venv, compose, services)
        rehearse_compose(folder, services, tls)
        rehearse_units(folder)
    print("All went well.")


if __name__ == "__main__":
    main(*sys.argv[1:])
