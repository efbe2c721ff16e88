"""Downloads that go to a file or a pipe."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from headcount.cli.client.api import Api
from headcount.cli.failure import Failure


def pipe(api: Api, path: str, **query: Any) -> None:
    if sys.stdout.isatty():
        raise Failure("A terminal would obey what is in the file. Pipe it, or name a file with --output.")
    api.download(path, sys.stdout.buffer.write, **query)


def save(api: Api, path: str, output: Path, **query: Any) -> None:
    """A download that breaks off leaves no half of a file. A device or a pipe is simply written to."""
    try:
        if output.exists() and not output.is_file():
            with output.open("wb") as device:
                api.download(path, device.write, **query)
            return
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".download-") as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                api.download(path, file.write, **query)
            draft.replace(output)
    except OSError as error:
        raise Failure(f"Cannot write {output}: {error.strerror}.") from None
