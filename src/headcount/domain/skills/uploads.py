"""A folder that was sent to us: as a form, which is what browsers and curl send, or as JSON."""

import asyncio
import re
from collections.abc import AsyncGenerator

import msgspec
from starlette.datastructures import Headers, UploadFile

from headcount.base.errors import BadRequest
from headcount.base.http.shapes import Input
from headcount.base.http.transfer import Upload
from headcount.base.names import shorten
from headcount.domain.skills import files
from headcount.domain.skills.files import File, Tree

# With room for base64, and for each file's path.
_MAX_BODY_BYTES = files.MAX_IMPORT_BYTES * 4 // 3 + files.MAX_IMPORT_FILES * 1024
_HOW = "Send multipart/form-data with a part for each file, or JSON as {files: {path: {data, executable}}}."


class _InlineFile(Input):
    # In base64.
    data: bytes
    executable: bool = False


class _InlineFolder(Input):
    files: dict[str, _InlineFile]


async def receive(upload: Upload) -> Tree:
    tree, kind = Tree(""), upload.content_type.partition(";")[0].strip().lower()
    if kind not in ("multipart/form-data", "application/json"):
        raise BadRequest(_HOW, code="invalid_upload")
    try:
        await (_read_json if kind == "application/json" else _read_form)(upload, tree)
    except (ValueError, msgspec.DecodeError) as error:
        raise BadRequest(f"{shorten(str(error), 300).rstrip('.')}. {_HOW}", code="invalid_upload") from None
    if len(tree.files) == 1 and (lone := re.fullmatch(r"(?i)([^/]+)\.(md|markdown|txt)", next(iter(tree.files)))):
        # One page of instructions, sent by itself, is a whole skill.
        return Tree("" if files.is_entry(lone[0]) else lone[1], {files.ENTRY: tree.files[lone[0]]}, tree.skipped)
    return tree


async def _read_json(upload: Upload, tree: Tree) -> None:
    body = b"".join([chunk async for chunk in _bounded(upload)])
    folder = await asyncio.to_thread(msgspec.json.decode, body, type=_InlineFolder)
    if len(folder.files) > files.MAX_IMPORT_FILES:
        raise files.import_too_large()
    for path, file in folder.files.items():
        tree.add(path, File(file.data, file.executable))


async def _read_form(upload: Upload, tree: Tree) -> None:
    """A form cannot say which files are executable, so one that starts with `#!` is taken to be."""
    from starlette.formparsers import MultiPartException, MultiPartParser  # noqa: PLC0415 - only an upload needs it

    headers = Headers({"content-type": upload.content_type})
    try:
        form = await MultiPartParser(
            headers, _whole_form(upload), max_files=files.MAX_IMPORT_FILES, max_fields=0
        ).parse()
    except MultiPartException as error:
        raise ValueError(error.message) from None
    try:
        for _, part in form.multi_items():
            assert isinstance(part, UploadFile)
            content = await part.read()
            tree.add((part.filename or "").replace("%22", '"'), File(content, content.startswith(b"#!")))
    finally:
        await form.close()


async def _whole_form(upload: Upload) -> AsyncGenerator[bytes]:
    """The parser would take a form that was cut short, and an import would then drop the skill's other files."""
    tail = b""
    async for chunk in _bounded(upload):
        tail = (tail + chunk[-100:])[-100:]
        yield chunk
    if not tail.rstrip().endswith(b"--"):
        raise ValueError("The form ends before its closing boundary")


async def _bounded(upload: Upload) -> AsyncGenerator[bytes]:
    size = 0
    async for chunk in upload.chunks:
        size += len(chunk)
        if max(size, upload.length or 0) > _MAX_BODY_BYTES:
            raise files.import_too_large()
        yield chunk
