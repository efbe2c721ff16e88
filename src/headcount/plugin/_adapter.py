"""The program of one run. Its order comes on stdin, and its reports go to stdout."""

import json
import traceback

import msgspec

from headcount.plugin._loading import as_text, in_words, load, take_standard_streams
from headcount.plugin.errors import RetryLater
from headcount.plugin.run import Run


def main() -> None:
    incoming, outgoing = take_standard_streams()
    order = json.load(incoming)
    run = Run(order["settings"], order["options"], order["prompt"], order["session"], outgoing)
    try:
        plugin = load(order["folder"], order["package"])
        if plugin.run_handler is None:
            raise TypeError("The manifest declares an adapter, and no function has @plugin.adapter.")
        run.settings = msgspec.convert(order["settings"], plugin.settings_type)
        run.report("result", text=as_text(plugin.run_handler(run) or ""))
    except RetryLater as wait:
        seconds = min(max(wait.seconds, 0), 86_400)
        run.report("result", error=str(wait) or "It asked to wait.", code="rate_limited", resets_in_sec=seconds)
    except Exception as error:
        traceback.print_exc()
        run.report("result", error=in_words(error), code="adapter_failed")


if __name__ == "__main__":
    main()
