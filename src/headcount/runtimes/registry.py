"""Every adapter, by its `adapterType`."""

from collections.abc import Mapping
from typing import Any

from headcount.runtimes.claude.adapter import ClaudeAdapter
from headcount.runtimes.contract import Adapter
from headcount.runtimes.external import ExternalAdapter
from headcount.runtimes.process import ProcessAdapter

ADAPTERS: Mapping[str, Adapter[Any]] = {
    adapter.name: adapter for adapter in (ProcessAdapter(), ClaudeAdapter(), ExternalAdapter())
}
