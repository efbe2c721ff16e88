"""What both of a plugin's programs do first."""

import importlib
import inspect
import logging
import os
import sys
from typing import Any, BinaryIO

import msgspec

from headcount.plugin.definition import Plugin


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps them for Headcount. What the plugin prints then goes to its log, and it has nothing to read."""
    ours = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    # It would log every request.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    return ours


def load(folder: str, package: str) -> Plugin[Any]:
    sys.path.insert(0, folder)
    plugin = getattr(importlib.import_module(package), "plugin", None)
    if not isinstance(plugin, Plugin):
        raise TypeError(f"The package {package} needs `plugin = Plugin()`.")
    for handler in (plugin.event_handler, plugin.run_handler, *plugin.jobs.values(), *plugin.tools.values()):
        # Calling it would seem to succeed, and do nothing.
        if inspect.iscoroutinefunction(handler):
            raise TypeError(f"{handler.__name__} is async. Make it a plain function, which may call asyncio.run.")
    return plugin


def in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".encode(errors="replace").decode()[:10_000]


def as_text(result: object) -> str:
    return result if isinstance(result, str) else msgspec.json.encode(result).decode()
