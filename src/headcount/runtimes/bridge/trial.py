"""For the runtime test: has a program of ours make contact with its runtime, and go no further."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from headcount.runtimes.bridge.launch import library_paths, own_program
from headcount.runtimes.bridge.reports import Result
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.json_lines import JsonLines

_PATIENCE_SEC = 100


class Greeting(Struct, tag="headcount.greeting"):
    """What the runtime said of itself."""

    version: str = ""
    loads_sessions: bool = False
    takes_mcp: bool = False


_LINES = msgspec.json.Decoder(Greeting | Result)


async def try_bridge(
    module: str, order: object, env: Mapping[str, str], cwd: str = "/"
) -> tuple[Greeting | None, Result]:
    printed = await probe(
        own_program(module), {**library_paths(), **env}, msgspec.json.encode(order), cwd, _PATIENCE_SEC
    )
    said = list(JsonLines(_LINES).feed(printed))
    silence = Result(error=f"It gave no answer within {_PATIENCE_SEC} s.")
    greeting = next((each for each in said if isinstance(each, Greeting)), None)
    return greeting, next((each for each in said if isinstance(each, Result)), silence)
