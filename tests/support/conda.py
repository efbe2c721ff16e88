"""Programs from conda-forge, installed into an ignored folder by the first test that needs them."""

import shutil
import subprocess
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"


def conda_program(package, program):
    prefix = TOOLS / package
    if not (prefix / "bin" / program).exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"needs micromamba to install {package}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, package], check=True)
    return prefix / "bin" / program
