"""Every adapter, by its `adapterType`: ours, and those that installed packages add."""

import logging
import re
import traceback
from collections.abc import Iterable, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import msgspec

from headcount.runtimes.acp.adapter import AcpAdapter
from headcount.runtimes.claude.adapter import ClaudeAdapter
from headcount.runtimes.codex.adapter import CodexAdapter
from headcount.runtimes.contract import Adapter, AdapterConfig, Capabilities
from headcount.runtimes.cursor.adapter import CursorAdapter
from headcount.runtimes.external import ExternalAdapter
from headcount.runtimes.gemini.adapter import GeminiAdapter
from headcount.runtimes.hermes.adapter import HermesAdapter
from headcount.runtimes.http.adapter import HttpAdapter
from headcount.runtimes.missing import missing
from headcount.runtimes.openclaw.adapter import OpenClawAdapter
from headcount.runtimes.opencode.adapter import OpenCodeAdapter
from headcount.runtimes.pi.adapter import PiAdapter
from headcount.runtimes.plugins.adapter import PluginAdapter
from headcount.runtimes.process import ProcessAdapter

ENTRY_POINT_GROUP = "headcount.adapters"

log = logging.getLogger(__name__)

_BUILT_IN: tuple[type[Adapter[Any]], ...] = (
    ProcessAdapter,
    ClaudeAdapter,
    CodexAdapter,
    GeminiAdapter,
    OpenCodeAdapter,
    PiAdapter,
    CursorAdapter,
    OpenClawAdapter,
    HttpAdapter,
    HermesAdapter,
    AcpAdapter,
    ExternalAdapter,
    PluginAdapter,
)


def load(points: Iterable[EntryPoint]) -> tuple[dict[str, Adapter[Any]], dict[str, str]]:
    """The adapters, and why each of the others could not be used. A broken package must not stop the server."""
    adapters = {kind.name: kind() for kind in _BUILT_IN}
    faults = {}
    for point in points:
        try:
            adapter = _checked(point.load()(), adapters)
        except (Exception, SystemExit) as error:
            faults[point.value] = f"{type(error).__name__}: {error}"
            log.warning("The adapter %s cannot be used. %s", point.value, faults[point.value])
        else:
            adapters[adapter.name] = adapter
    return adapters, faults


def _checked(adapter: object, others: Mapping[str, object]) -> Adapter[Any]:
    if not isinstance(adapter, Adapter):
        raise TypeError("it is not a subclass of Adapter")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", adapter.name) or adapter.name in others:
        raise ValueError(f"its name {adapter.name!r} is taken, or is not up to 64 of a-z, 0-9 and _")
    if not (adapter.label and isinstance(adapter.capabilities, Capabilities)):
        raise TypeError("it needs a `label` and `capabilities`")
    if not isinstance(msgspec.convert({}, adapter.config_type), AdapterConfig):
        raise TypeError("its `config_type` is not a subclass of AdapterConfig")
    msgspec.json.schema(adapter.config_type)
    return adapter


ADAPTERS, UNUSABLE = load(entry_points(group=ENTRY_POINT_GROUP))


def fault_of_package(adapter: Adapter[Any], error: Exception) -> str | None:
    """Words for an exception that came out of another package's code, or None if it is ours."""
    package = type(adapter).__module__.partition(".")[0]
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    if package == "headcount" or not any(module.partition(".")[0] == package for module in modules):
        return None
    return f"The adapter `{adapter.name}` raised {type(error).__name__}. The server's log has the details."


def adapter_of(stored_type: str) -> Adapter[Any]:
    """For a name that was valid when it was stored."""
    return ADAPTERS.get(stored_type) or missing(stored_type)
