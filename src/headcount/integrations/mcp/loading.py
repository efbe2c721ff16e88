"""The SDK takes a second and 40 MB to load. Nobody else waits for that, or pays for it before it is used."""

import asyncio
import threading
from importlib import import_module
from types import ModuleType

# Two threads that enter the SDK's circular imports from different ends would each see the other's half-made modules.
_one_at_a_time = threading.Lock()
_loaded: dict[str, ModuleType] = {}


async def import_with_sdk(name: str) -> ModuleType:
    return _loaded.get(name) or await asyncio.to_thread(_load, name)


def _load(name: str) -> ModuleType:
    with _one_at_a_time:
        return _loaded.setdefault(name, import_module(name))
