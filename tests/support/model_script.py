"""What a test tells the scripted model to say, and what the model was asked, whatever the provider."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

MODEL = "claude-sonnet-4-5"
SMALL_MODEL = "claude-haiku-4-5"
OPENAI_MODEL = "gpt-5.5"
GEMINI_MODEL = "gemini-2.5-flash"
# Nano-dollars per token of fresh input, cache read, cache write and output.
PRICES = {
    MODEL: (3000, 300, 3750, 15_000),
    SMALL_MODEL: (1000, 100, 1250, 5000),
    OPENAI_MODEL: (5000, 500, 0, 30_000),
    GEMINI_MODEL: (300, 30, 0, 2500),
}


@dataclass(frozen=True)
class Tokens:
    input: int = 100
    cache_read: int = 400
    cache_write: int = 50
    output: int = 20


@dataclass(frozen=True)
class Say:
    text: str
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class UseTool:
    name: str
    input: dict
    # Said before the tool is called.
    text: str = ""
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class Refuse:
    status: int
    message: str = "Refused by the script."
    headers: dict[str, str] = field(default_factory=dict)
    # Further fields of the error, where the provider has them.
    details: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Hold:
    """Keeps a request waiting. Without `release`, it is dropped, unserved and free, when the server closes."""

    then: Say | UseTool | Refuse = field(default_factory=lambda: Say("Released."))
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.released.set()


@dataclass(frozen=True)
class Stall:
    """Is served and charged, but stops after so many events of its stream. Once released, it goes on or breaks off."""

    then: Say | UseTool
    after: int = 1
    breaks: bool = False
    released: threading.Event = field(default_factory=threading.Event)


Reply = Say | UseTool | Refuse | Hold | Stall


# Each program's tool for a shell command, and the input that it takes.
_SHELLS = {
    "Bash": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command, "login": False, "yield_time_ms": 30_000},
    "bash": lambda command: {"command": command, "description": "Runs a command"},
    "run_shell_command": lambda command: {"command": command},
    "terminal": lambda command: {"command": command},
    "exec": lambda command: {"command": command},
}


def bash(command: str, text: str = "") -> UseTool:
    return UseTool("Bash", {"command": command}, text)


def headcount_tool(name: str, **arguments: object) -> UseTool:
    return UseTool(f"mcp__headcount__{name}", arguments)


def in_terms_of(tools: list[str], use: UseTool) -> UseTool:
    """The same use of a shell or of our MCP server, under the name that this program gives the tool."""
    if use.name == "Bash" and (shell := next((name for name in _SHELLS if name in tools), None)):
        return use if shell == "Bash" else replace(use, name=shell, input=_SHELLS[shell](use.input["command"]))
    if use.name.startswith("mcp__headcount__"):
        ending = use.name.removeprefix("mcp__headcount_")
        if offered := next((name for name in tools if "headcount" in name and name.endswith(ending)), None):
            return replace(use, name=offered)
        if "tool_search" in tools:
            return UseTool("tool_search", {"query": f"headcount {ending[1:]}"})
    return use


@dataclass(frozen=True)
class Request:
    """A model request, in terms that do not depend on the provider."""

    model: str
    system: str
    # Everything that the user's side has said, in this run and the ones that it resumes, apart from tool results.
    user_text: str
    # The user's side of the latest turn, which is this run's prompt and what the program added to it.
    prompt: str
    # The results of the tools called since that prompt. Their number is the step that the run has reached.
    tool_results: list[str]
    tools: list[str]
    headers: dict[str, str]
    body: dict

    @property
    def output_limit(self) -> int | None:
        stated = self.body | self.body.get("generationConfig", {})
        names = ("max_tokens", "max_output_tokens", "max_completion_tokens", "maxOutputTokens")
        return next((stated[name] for name in names if name in stated), None)


@dataclass(frozen=True)
class Call:
    """A request that was answered, and so charged."""

    request: Request
    tokens: Tokens

    @property
    def cost_micros(self) -> int:
        assert self.request.model in PRICES, f"No price for {self.request.model}: set the agent's model to MODEL."
        prices = PRICES[self.request.model]
        counts = (self.tokens.input, self.tokens.cache_read, self.tokens.cache_write, self.tokens.output)
        return -(-sum(count * price for count, price in zip(counts, prices, strict=True)) // 1000)


def steps(*replies: Reply) -> Callable[[Request], Reply]:
    """A script that gives every run the same replies, one for each tool result so far."""
    return lambda request: replies[len(request.tool_results)]
