"""One run of an agent whose adapter is a plugin's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, BinaryIO, Generic

from headcount.plugin.host import SettingsT


@dataclass
class Run(Generic[SettingsT]):
    """It has no Host. It acts as its agent, through `headcount.client.Client()`, in the agent's working folder."""

    settings: SettingsT
    # The agent's own `options`.
    options: Mapping[str, str]
    # Who the agent is and why it woke, in Markdown.
    prompt: str
    # What an earlier run of this agent on this issue gave to `save_session`.
    session: str | None
    _out: BinaryIO

    def __post_init__(self) -> None:
        self._charges = count(1)

    def say(self, text: str) -> None:
        """Add to the run's transcript."""
        self.report("text", text=text)

    def charge(
        self, provider: str, model: str, *, input_tokens: int = 0, output_tokens: int = 0, dollars: float | None = None
    ) -> None:
        """Put one model call on the ledger. `dollars` counts for a model that has no known price."""
        tokens = {"input": input_tokens, "output": output_tokens}
        self.report("usage", key=str(next(self._charges)), provider=provider, model=model, dollars=dollars, **tokens)

    def save_session(self, session: str) -> None:
        """Up to 200 characters."""
        self.report("session", id=session)

    def report(self, kind: str, **fields: Any) -> None:
        """Any line of `headcount.runtimes.bridge.reports`, such as a `tool_call`."""
        self._out.write(json.dumps({"type": f"headcount.{kind}", **fields}).encode() + b"\n")
        self._out.flush()
