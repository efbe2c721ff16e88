"""The program that the server keeps running for a plugin. Each side sends the other one JSON object to a line.

A request is `{id, method, params}`, and its answer `{id, result}` or `{id, error: {code, message}}`.
"""

import os
import signal
import sys
import traceback
from concurrent.futures import Future
from itertools import count
from threading import Lock, Thread
from typing import Any

import msgspec

from headcount.plugin._loading import as_text, in_words, load, take_standard_streams
from headcount.plugin.definition import Plugin
from headcount.plugin.errors import NotGranted, Refused, RetryLater
from headcount.plugin.host import Host
from headcount.plugin.shapes import Event, ToolCall

MAX_MESSAGE_BYTES = 1 << 20


class Worker:
    _plugin: Plugin[Any]
    _host: Host[Any]

    def __init__(self) -> None:
        self._incoming, self._outgoing = take_standard_streams()
        self._sending = Lock()
        self._ids = count(1)
        self._awaited: dict[int, Future[Any]] = {}

    def serve(self) -> None:
        for line in self._incoming:
            message = msgspec.json.decode(line)
            if "method" in message:
                Thread(target=self._answer, args=(message,), daemon=True).start()
            elif error := message.get("error"):
                kind = NotGranted if error["code"] == "capability_required" else Refused
                self._awaited.pop(message["id"]).set_exception(kind(error["message"], error["code"]))
            else:
                self._awaited.pop(message["id"]).set_result(message["result"])

    def _call(self, method: str, params: dict[str, Any]) -> Any:
        number = next(self._ids)
        line = _encoded({"id": number, "method": method, "params": params})
        answer = self._awaited[number] = Future()
        self._send(line)
        return answer.result()

    def _answer(self, request: dict[str, Any]) -> None:
        try:
            line = _encoded({"id": request["id"], "result": self._handle(request["method"], request["params"])})
        except RetryLater as wait:
            error = {"code": "retry_later", "message": str(wait)[:1000], "seconds": wait.seconds}
            line = _encoded({"id": request["id"], "error": error})
        # Also SystemExit, which would end only this thread and leave the server waiting.
        except BaseException as failure:
            traceback.print_exc()
            line = _encoded({"id": request["id"], "error": {"code": "failed", "message": in_words(failure)}})
        self._send(line)

    def _handle(self, method: str, params: dict[str, Any]) -> str | None:
        match method:
            case "start":
                self._start(params)
            case "event" if self._plugin.event_handler:
                self._plugin.event_handler(self._host, msgspec.convert(params, Event))
            case "job":
                self._plugin.jobs[params["name"]](self._host)
            case "tool":
                return as_text(self._plugin.tools[params["name"]](self._host, msgspec.convert(params, ToolCall)))
        return None

    def _start(self, order: dict[str, Any]) -> None:
        plugin = self._plugin = load(order["folder"], order["package"])
        lacking = [f"the job {name}" for name in order["jobs"] if name not in plugin.jobs]
        lacking += [f"the tool {name}" for name in order["tools"] if name not in plugin.tools]
        lacking += ["events"] if order["events"] and not plugin.event_handler else []
        if lacking:
            raise TypeError(f"The manifest declares what has no handler: {', '.join(lacking)}.")
        self._host = Host(msgspec.convert(order["settings"], plugin.settings_type), self._call)

    def _send(self, line: bytes) -> None:
        with self._sending:
            self._outgoing.write(line)
            self._outgoing.flush()


def _encoded(message: object) -> bytes:
    line = msgspec.json.encode(message) + b"\n"
    if len(line) > MAX_MESSAGE_BYTES:
        raise Refused(f"A message to Headcount can have at most {MAX_MESSAGE_BYTES} bytes.", "too_large")
    return line


def _end_with_server(lifeline: int) -> None:
    """Nothing is ever written to it, so the read returns when the server has gone, however it went."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)
    # Process 1 of a confined plugin survives that, and takes the rest with it by leaving.
    os._exit(1)


def main(lifeline: int, folder: str) -> None:
    """The first process runs none of the plugin's code, so nothing that the plugin does can keep it from ending all."""
    if (worker := os.fork()) == 0:
        os.close(lifeline)
        os.chdir(folder)
        Worker().serve()
        os._exit(0)
    # Or the server would not see the worker's end of them close.
    os.closerange(0, 2)
    watch = Thread(target=_end_with_server, args=(lifeline,), daemon=True)
    watch.start()
    while (ended := os.wait())[0] != worker:
        pass
    # If the worker left because the server had, what it started must not stay behind.
    watch.join(0.05)
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
