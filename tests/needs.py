"""Things that a test may need and a machine may lack. Under CI their absence is a failure."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


def program(name):
    # pynetdicom installs its own storescu and echoscu beside Python; the system's come first.
    path = os.pathsep.join(["/usr/bin", "/usr/sbin", os.environ["PATH"]])
    return shutil.which(name, path=path) or missing(f"the program {name}")


def shared(relative=""):
    path = SHARED / relative
    return path if path.exists() else missing(f"../shared/{relative}")
