import json
import re
import shutil
import socket

from tests.homes.samples import RELEASES, unpacked
from tests.system.installation import CHECKOUT, Site
from webapp.server.doctor.variables import known_variables


def examine(site):
    result = site.run("doctor", "--json", check=False)
    troubles = [each for each in json.loads(result.stdout) if each["level"] != "ok"]
    assert all(each["remedy"] for each in troubles)
    assert result.returncode == any(each["level"] == "fault" for each in troubles)
    return {(each["level"], each["check"]): each["text"] for each in troubles}


def contents(folder):
    return {each: each.is_file() and each.read_bytes() for each in folder.rglob("*")}


def test_a_home_that_is_yet_to_be_made_has_no_fault_and_is_not_made(tmp_path):
    site = Site(tmp_path)
    assert all(level == "warning" for level, _ in examine(site))
    assert not site.home.exists()


def test_every_fault_is_named_at_once_and_nothing_changes(tmp_path):
    site = unpacked(RELEASES[-1], tmp_path)
    with socket.socket() as closed:  # bound, so that nothing else can listen there
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        site.run("peer", "add", "DEMO_PACS", "--host", "127.0.0.1", "--port", port)
        shutil.rmtree(site.home / "objects/received")
        site.environment |= {
            "CLEARLUMEN_BROKER_URL": f"redis://:hidden@127.0.0.1:{port}",
            "CLEARLUMEN_SECRET_KEY": "another key" * 3,
            "CLEARLUMEN_BUNDLE": str(tmp_path / "none"),
            "CLEARLUMEN_DISK_RESERVE_MB": str(10**12),
            "CLEARLUMEN_CPU_WORKERS": "none",
            "CLEARLUMEN_AE_TITEL": "X",
            "CLEARLUMEN_DEVICE": "cuda",
            "CUDA_VISIBLE_DEVICES": "",
        }
        before = contents(site.home)
        found = examine(site)
    faulty = {"settings", "disk", "keys", "broker", "objects", "gpu", "bundle", "peers"}
    assert {check for level, check in found if level == "fault"} == faulty
    assert "CLEARLUMEN_AE_TITEL" in found["warning", "settings"]
    assert "hidden" not in str(found)
    assert contents(site.home) == before


def test_the_doctor_knows_every_variable_in_the_docs_and_deploy_files():
    files = [
        *CHECKOUT.glob("docs/**/*.md"),
        *filter(lambda p: p.is_file(), CHECKOUT.glob("deploy/**/*")),
    ]
    named = {name for each in files for name in re.findall(r"CLEARLUMEN_\w+", each.read_text())}
    assert {name for name in named if not name.endswith("_")} <= known_variables()
