"""The real bubblewrap, for the tests that ask for it."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.conda import conda_program


@cache
def program():
    if sys.platform != "linux":
        pytest.skip("only Linux has the namespaces that confinement needs")
    found = Path(shutil.which("bwrap") or conda_program("bubblewrap", "bwrap"))
    trial = subprocess.run([found, "--unshare-pid", "--bind", "/", "/", "--proc", "/proc", "true"], capture_output=True)
    if trial.returncode:
        pytest.skip(f"the kernel refuses namespaces: {trial.stderr.decode().strip()}")
    return found


def put_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{program().parent}")
