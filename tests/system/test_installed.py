"""The product as it is installed: outside the checkout, with no extras."""

import json
import shutil
import subprocess
import sys
import venv
from importlib.metadata import distributions
from pathlib import Path

import pytest

from dicom_node.services.stand_in import StandInPacs
from tests.needs import program
from tests.system.installation import CHECKOUT, Site, http
from tests.webapp import recordings


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pip(python, *arguments):
    return run(sys.executable, "-m", "pip", "--python", python, *arguments)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as git would keep it, so that an ignored file is missed here too."""
    git, folder = program("git"), tmp_path_factory.mktemp("repository")
    names = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in filter(lambda name: (CHECKOUT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=0"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        run(git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory, repository):
    """A fresh environment with the wheel, and its dependencies at the versions tested here."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, repository)
    venv.create(folder / "venv", symlinks=True)
    pins = folder / "pins.txt"
    others = (each for each in distributions() if each.name != "clearlumen")
    pins.write_text("".join(f"{each.name}=={each.version}\n" for each in others))
    python = folder / "venv/bin/python"
    pip(python, "install", "--no-compile", "--constraint", pins, *folder.glob("*.whl"))
    return python


def installed_site(python, folder):
    site = Site(folder, [python.with_name("clearlumen")])
    site.environment.pop("CLEARLUMEN_BUNDLE", None)
    return site


def test_the_wheel_runs_the_main_job_without_torch(python, tmp_path):
    assert "torch" not in pip(python, "list")
    site = installed_site(python, tmp_path)
    study = recordings.capsule(tmp_path / "capsule.dcm")
    with StandInPacs(tmp_path / "pacs") as pacs, site.serving():
        site.add_peer(pacs.peer)
        pacs.push(site.node, [study])
        assert site.finished(recordings.study_uid(study))["state"] == "delivered"
        for path in ("/healthz", "/login/", "/static/clearlumen/base.css"):
            assert http(site.http_port, path)[0] == 200


def test_a_git_url_installs_the_same_files_and_scores_with_no_home(python, repository, tmp_path):
    def files():
        listed = pip(python, "show", "--files", "clearlumen").partition("Files:")[2].split()
        return {name for name in listed if Path(name).suffix != ".pyc"}

    from_wheel = files()
    pip(python, "install", "--no-deps", "--force-reinstall", f"git+{repository.as_uri()}")
    assert files() == from_wheel
    site = installed_site(python, tmp_path)
    printed = site.run("analyze", recordings.colonoscopy(tmp_path / "video.dcm"), "--json")
    assert json.loads(printed.stdout)["frames_analysed"] == 10
    assert printed.stderr == ""
    assert not site.home.exists()
