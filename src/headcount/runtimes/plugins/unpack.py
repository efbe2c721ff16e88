import asyncio
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.runtimes.plugins import pip


async def unpack(archive: bytes, pins: Sequence[str], folder: Path) -> None:
    """The folder appears whole or not at all, so its being there says that it is ready."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".draft-", ignore_cleanup_errors=True) as draft:
        code = Path(draft, "code")
        if pins:
            await pip.install(pins, code)
        await asyncio.to_thread(_extract, archive, code)
        try:
            code.rename(folder)
        except OSError:
            # A run and the plugin's own process may both have needed it.
            if not folder.is_dir():
                raise


def _extract(archive: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        for entry in files.infolist():
            path = Path(files.extract(entry, folder))
            if entry.external_attr >> 16 & 0o100:
                path.chmod(0o755)
