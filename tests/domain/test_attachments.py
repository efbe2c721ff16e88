import asyncio
import hashlib
import os
import sys
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from urllib.parse import unquote

import httpx
import pytest
from obstore.store import S3Store

from headcount.base.errors import StartupError
from headcount.domain.files import blobs, multipart
from headcount.server.serve import running_server
from tests.support.api import Api, explanation
from tests.support.company import Company
from tests.support.s3_server import BUCKET, s3_server
from tests.support.waiting import until

FORM = {"Content-Type": "multipart/form-data; boundary=edge"}
OPENING = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="big.bin"\r\n\r\n'
CLOSING = b"\r\n--edge--\r\n"
PATH = "/issues/ACM-1/attachments"


def stored(settings):
    return [path for path in (settings.home.path / "files").rglob("*") if path.is_file()]


async def content(api, attachment, path="contentPath"):
    return await api.send("GET", attachment[path].removeprefix("/api"))


async def test_odd_names_stay_text_and_nothing_is_served_able_to_run(acme, board, settings):
    issue = await acme.issue()
    names = ['a"b;c.txt', "two\r\nSet-Cookie: x=1", "报告 é😀.md", "../../../escape", "/etc/passwd", "a\\b%20.", ".."]
    for name in names:
        attachment = await board.attach(issue, name, name.encode())
        reply = await content(board, attachment, "downloadPath")
        assert (attachment["originalFilename"], reply.text, "set-cookie" in reply.headers) == (name, name, False)
        kind, plain, exact = reply.headers["Content-Disposition"].split("; ")
        assert (kind, plain.count('"'), set(unquote(exact)) & set("/\\\r\n")) == ("attachment", 2, set())
    long = await board.attach(issue, "x" * 3000 + ".csv", b"", "application/octet-stream")
    assert (len(long["originalFilename"]), long["contentType"], long["byteSize"]) == (255, "text/csv", 0)
    assert {path.parent.name for path in stored(settings)} == {acme.id}

    served = {"text/html": "text/html", "image/svg+xml": "image/svg+xml", "text/javascript": "text/plain"}
    for stated, expected in served.items():
        headers = (await content(board, await board.attach(issue, "x", b"<script>", stated))).headers
        assert (headers["Content-Type"].partition(";")[0], headers["X-Content-Type-Options"]) == (expected, "nosniff")
        assert headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    await board.delete("/issues/ACM-1")
    assert stored(settings) == []


async def test_an_upload_streams_to_disk_while_the_company_goes_on_writing(acme, board, settings):
    issue, chunk = await acme.issue(), os.urandom(1 << 18)

    async def body():
        yield OPENING + chunk
        await until(lambda: any(path.stat().st_size for path in stored(settings)), "the first bytes on disk")
        await acme.comment(issue, "Not kept waiting")
        tracemalloc.start()
        for _ in range(127):
            yield chunk
        yield CLOSING

    try:
        attachment = await board.call("POST", PATH, content=body(), headers=FORM)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert (attachment["byteSize"], attachment["sha256"]) == (32 << 20, hashlib.sha256(chunk * 128).hexdigest())
    assert (await content(board, attachment)).content == chunk * 128
    await board.delete(f"/attachments/{attachment['id']}")
    assert stored(settings) == []


async def test_an_upload_that_is_refused_broken_off_or_repeated_leaves_no_bytes(acme, board, settings, monkeypatch):
    issue = await acme.issue()
    monkeypatch.setattr(multipart, "MAX_FILE_BYTES", 1000)
    field = b'\r\n--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s'
    refusals = {
        OPENING + b"x" * 1001 + CLOSING: (413, "the limit is 1000 bytes"),
        OPENING + b"x" * 100_000 + CLOSING: (413, "the limit is 1000 bytes"),
        OPENING + b"cut short": (400, "closing boundary"),
        OPENING + b"x\r\n" + OPENING + CLOSING: (400, "two files"),
        OPENING.replace(b'"file"', b'"upload"') + CLOSING: (400, "in the field 'upload'"),
        OPENING.replace(b"big", b"x" * 9000) + CLOSING: (400, "cannot be read"),
        OPENING + field % (b"colour", b"red") + CLOSING: (400, "colour: unknown field"),
        OPENING + field % (b"issueCommentId", issue["id"].encode()) + CLOSING: (422, "has no comment"),
        b"--edge--\r\n": (400, "no file"),
    }
    for body, (status, cause) in refusals.items():
        assert cause in explanation(await board.call("POST", PATH, content=body, headers=FORM, status=status))

    async def endless():
        yield OPENING + b"x" * 500
        await asyncio.Event().wait()

    upload = asyncio.create_task(board.send("POST", PATH, content=endless(), headers=FORM))
    await until(lambda: stored(settings), "the draft")
    upload.cancel()
    await until(lambda: not stored(settings), "the draft to go")

    once = {"Idempotency-Key": "once"}
    first, _ = [await board.attach(issue, expect=status, headers=once) for status in (201, 200)]
    assert len(stored(settings)) == 1
    comment = await acme.comment(issue, "See this", attachmentIds=[first["id"]])
    await acme.comment(issue, "And again", attachmentIds=[first["id"]], expect=422)
    assert [each["issueCommentId"] for each in await board.get(PATH)] == [comment["id"]]
    stored(settings)[0].unlink()
    assert (await content(board, first)).json()["code"] == "content_missing"


async def test_a_secret_in_a_file_or_its_name_is_not_stored(acme, board, settings):
    await acme.issue()
    await board.post(f"{acme.path}/secrets", name="KEY", value="sk-made-up-value")

    async def body():
        yield OPENING.replace(b"big", b"sk-made-up-value") + b"\xff key=sk-made"
        await until(lambda: any(path.stat().st_size for path in stored(settings)), "the first piece")
        yield b"-up-value " + board.token.encode() + CLOSING

    attachment = await board.call("POST", PATH, content=body(), headers=FORM)
    kept = stored(settings)[0].read_bytes()
    assert (kept[:6], len(kept)) == (b"\xff key=", attachment["byteSize"])
    assert [word for word in ("made", board.token) if word in f"{kept}{attachment}"] == []


async def test_a_bucket_without_its_extra_or_with_a_wrong_address_is_one_sentence(settings, monkeypatch):
    with pytest.raises(StartupError, match="must read s3://bucket/prefix"):
        await blobs.check(replace(settings, storage_url="gs://bucket"))
    monkeypatch.setitem(sys.modules, "obstore.exceptions", None)
    with pytest.raises(StartupError, match=r"pip install '\.\[s3\]'"):
        await blobs.check(replace(settings, storage_url="s3://bucket"))


@asynccontextmanager
async def board_of(settings):
    async with running_server(settings) as server, httpx.AsyncClient(base_url=server.url, trust_env=False) as http:
        http.timeout = 60
        yield Api(http, settings.home.owner_token())


@pytest.mark.slow
async def test_files_go_to_a_real_bucket_and_open_whichever_store_is_in_use_later(settings, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    in_bucket, large = replace(settings, storage_url=f"s3://{BUCKET}/our files/"), os.urandom(11 << 20)
    async with AsyncExitStack() as s3:
        variables = await s3.enter_async_context(s3_server(tmp_path / "s3"))
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        bucket = S3Store(BUCKET, endpoint=variables["AWS_ENDPOINT_URL"], client_options={"allow_http": True})

        async def keys():
            return {each["path"] for each in await bucket.list().collect_async()}

        await blobs.check(in_bucket)
        async with board_of(settings) as board:
            issue = await (await Company.create(board, tmp_path)).issue()
            local = await board.attach(issue, "old.txt", b"Before")
        async with board_of(in_bucket) as board:
            files = [await board.attach(issue, "../new", each) for each in (large, b"")]
            assert (local["provider"], files[0]["provider"], len(stored(settings))) == ("local_disk", "s3", 1)
            assert await keys() == {f"our files/{each['objectKey']}" for each in files}
            assert (await content(board, local)).content == b"Before"
        async with board_of(settings) as board:
            assert [(await content(board, each)).content for each in files] == [large, b""]
            await board.delete(f"/attachments/{files[0]['id']}")
            await bucket.delete_async(f"our files/{files[1]['objectKey']}")
            assert (await keys(), (await content(board, files[1])).status_code) == (set(), 404)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(StartupError, match=r"Cannot use s3://.*AWS_\* variables"):
            await blobs.check(replace(settings, storage_url=f"s3://{BUCKET}/other"))

        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", variables["AWS_SECRET_ACCESS_KEY"])
        async with board_of(in_bucket) as board:
            await s3.aclose()
            assert "Cannot use s3://" in (await board.attach(issue, expect=503))["error"]
            assert (len(await board.get(PATH)), len(stored(settings))) == (2, 1)
