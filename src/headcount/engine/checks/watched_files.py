"""Which of the files that some work changes are files that its checks run."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from headcount.domain.gates.model import DoneCheck

# What test and build commands usually read without naming it.
_USUAL = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures)/|(^|/)(test_[^/]*|conftest\.py)$|[._-](test|spec)\.[^/]*$"
    r"|(^|/)(makefile|justfile|package\.json|pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini|noxfile\.py|cargo\.toml"
    r"|pom\.xml|build\.gradle(\.kts)?|tsconfig\.json|(jest|vitest|vite|eslint|playwright)\.config\.\w+)$",
    re.IGNORECASE,
)
_PATH = r"[\w./@+-]+"
# The first word of a command, or the first argument of an interpreter.
_STARTED = re.compile(
    r"(?:^|[;&|(\n])[^\S\n]*+"
    rf"(?:(?:[^\s;&|(]*/)?(?:sh|bash|zsh|python[\d.]*|node|ruby|perl)\s+(?:-\w+\s+)*)?({_PATH})"
)


def named_by(checks: Sequence[DoneCheck], paths: Iterable[str]) -> list[str]:
    """Those that a check lists, and the scripts that its command starts. `paths` are relative to its folder."""
    patterns = [posixpath.normpath(pattern) for check in checks for pattern in check.files]
    scripts = {posixpath.normpath(word) for check in checks for word in _STARTED.findall(check.command or "")}
    return [
        path
        for path in paths
        if path in scripts or any(fnmatchcase(path, each) or path.startswith(f"{each}/") for each in patterns)
    ]


def probably_run(checks: Sequence[DoneCheck], paths: Iterable[str]) -> list[str]:
    words = {posixpath.normpath(word) for check in checks for word in re.findall(_PATH, check.command or "")}
    return [path for path in paths if path in words or _USUAL.search(path)] if words else []
