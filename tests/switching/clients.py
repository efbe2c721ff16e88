"""Paperclip's own CLI and MCP server, as npm has them. They get nothing of this user's, and report to nobody."""

import asyncio
import json
from contextlib import asynccontextmanager
from subprocess import DEVNULL, PIPE

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.cli.harness import Result
from tests.support.programs import from_npm, scratch_env

# The CLI's package holds Paperclip's server too. What is optional in it, a database and agent programs, is left out.
CLI = ("paperclipai", "2026.916.1", "paperclipai", "--ignore-scripts", "--omit=optional")
MCP_SERVER = ("@paperclipai/mcp-server", "2026.817.0", "paperclip-mcp-server", "--ignore-scripts")

_QUIET = {
    "PAPERCLIP_TELEMETRY_DISABLED": "1",
    "DO_NOT_TRACK": "1",
    "PAPERCLIP_UPDATE_CHECK": "0",
    "PAPERCLIP_NO_BROWSER": "1",
    "NO_COLOR": "1",
}


def variables_of(run):
    """All that a client is configured with inside a run."""
    return {name: value for name, value in run.env.items() if name.startswith("PAPERCLIP_")}


class PaperclipCli:
    """The CLI, as the holder of one token."""

    def __init__(self, home, options=(), variables=None):
        self._home, self._options, self._variables = home, options, variables or {}

    def holding(self, url, token):
        return PaperclipCli(self._home, ("--api-base", url, "--api-key", token))

    def inside(self, run):
        return PaperclipCli(self._home, variables=variables_of(run))

    async def start(self, *arguments, terminal=None):
        program = await asyncio.to_thread(from_npm, *CLI)
        env = scratch_env(self._home) | _QUIET | self._variables
        command = [program, *map(str, arguments), *self._options]
        streams = {"stdin": terminal or DEVNULL, "stdout": terminal or PIPE, "stderr": terminal or PIPE}
        return await asyncio.create_subprocess_exec(*command, env=env, cwd=self._home, **streams)

    async def run(self, *arguments):
        process = await self.start(*arguments)
        out, err = await process.communicate()
        return Result(process.returncode, out.decode(), err.decode())

    async def text(self, *arguments):
        result = await self.run(*arguments)
        assert result.code == 0, result
        return result.out

    async def __call__(self, *arguments):
        return json.loads(await self.text(*arguments, "--json"))


class PaperclipTools:
    def __init__(self, client, listed):
        self._client = client
        self.schemas = {tool.name.removeprefix("paperclip"): tool.input_schema for tool in listed.tools}
        self.called = set()

    async def __call__(self, tool, /, *, refused=None, **arguments):
        """`refused` is the status to expect. This server reports a failure as a result that has `error`."""
        self.called.add(tool)
        result = await self._client.call_tool(f"paperclip{tool}", arguments)
        assert not result.is_error, result.content
        reply = json.loads(result.content[0].text)
        failure = reply.get("status", "no status") if isinstance(reply, dict) and reply.get("error") else None
        assert failure == refused, reply
        return reply


@asynccontextmanager
async def paperclip_tools(home, **variables):
    program = await asyncio.to_thread(from_npm, *MCP_SERVER)
    env = scratch_env(home) | _QUIET | variables
    with (home / "stderr").open("a") as errors:
        transport = stdio_client(StdioServerParameters(command=str(program), env=env, cwd=home), errors)
        async with Client(transport, mode="legacy") as client:
            yield PaperclipTools(client, await client.list_tools())
