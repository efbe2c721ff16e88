"""Plugins written by a test, and a handle on one that is installed."""

import json
import os
import textwrap
import zipfile
from uuid import UUID

from headcount.base.signals import PLUGINS
from tests.support.waiting import until

PREAMBLE = """
import json, os, time
from headcount.plugin import *
plugin = Plugin()
def tell(value):
    print("told", json.dumps(value))
"""


def files_of(code="", manifest="", *, name="probe", version="1.0", capabilities=()):
    head = f'name = "{name}"\nversion = "{version}"\ncapabilities = {json.dumps(list(capabilities))}\n'
    return {
        "probe/headcount-plugin.toml": head + textwrap.dedent(manifest),
        "probe/__init__.py": PREAMBLE + textwrap.dedent(code),
    }


def write_plugin(parent, *parts, **fields):
    folder = parent / f"plugin-{os.urandom(3).hex()}"
    (folder / "probe").mkdir(parents=True)
    for name, text in files_of(*parts, **fields).items():
        (folder / name).write_text(text)
    return folder


def write_wheel(folder, name, files, requires=()):
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0", *(f"Requires-Dist: {each}" for each in requires)]
    info = {"METADATA": "\n".join(about), "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"}
    with zipfile.ZipFile(path := folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        for inside, text in (
            files | {f"{name}-1.0.dist-info/{k}": v for k, v in (info | {"RECORD": ""}).items()}
        ).items():
            wheel.writestr(inside, text)
    return path


async def install(company, code="", manifest="", *, capabilities=(), settings=None, **fields):
    folder = write_plugin(company.folder, code, manifest, capabilities=capabilities, **fields)
    return await install_from(company, folder, capabilities, settings)


async def install_from(company, source, grant=(), settings=None):
    body = {"source": str(source), "grant": list(grant), "settings": settings or {}}
    return Installed(company, await company.board.post(f"{company.path}/plugins", **body))


class Installed:
    def __init__(self, company, record):
        self.board = company.board
        self.id = record["id"]
        self.path = f"/plugins/{self.id}"
        self._company_id = UUID(company.id)

    async def record(self):
        return await self.board.get(self.path)

    async def when(self, condition=lambda _: True, **fields):
        """Its record, once that has these fields and meets the condition."""
        record = None

        async def so():
            nonlocal record
            record = await self.record()
            return fields.items() <= record.items() and condition(record)

        try:
            await until(so, patience=30)
        except AssertionError:
            raise AssertionError(f"Not {fields}: {record} {await self.log()}") from None
        return record

    async def log(self):
        return [line["text"] for line in await self.board.get(f"{self.path}/log", limit=1000)]

    async def told(self, count):
        """All that its code has given to `tell`, once that is so many."""

        async def enough():
            values = [json.loads(line[5:]) for line in await self.log() if line.startswith("told ")]
            return values if len(values) >= count else None

        try:
            return await until(enough, patience=30)
        except AssertionError:
            raise AssertionError(f"Not told {count} things: {await self.log()}") from None

    async def do(self, action, **body):
        return await self.board.post(f"{self.path}/{action}", **body)

    def pass_time(self, server, **span):
        server.database.clock.advance(**span)
        for topic in (self._company_id, PLUGINS):
            server.database.signals.notify(topic)
