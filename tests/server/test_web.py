"""How the app's build is served, tried on a small one of our own."""

import re

import httpx
import pytest

SCRIPT = "console.log('hello');\n" * 100


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    folder = tmp_path / "build"
    (folder / "assets").mkdir(parents=True)
    (folder / "index.html").write_text("<p>The app, with __STYLE_NONCE__")
    (folder / "theme.js").write_text("// one")
    (folder / "assets" / "main-a1B2.js").write_text(SCRIPT)
    monkeypatch.setenv("HEADCOUNT_UI_DIR", str(folder))
    return folder


@pytest.fixture
def http(board):
    return board.http


async def test_every_address_of_the_app_gets_the_page_with_a_nonce_of_its_own(http):
    nonces = set()
    for path in ("/", "/index.html", "/ACM/tasks/ACM-1?tab=runs", "/apiary", "/v1.2", "/%00", "/" + "x" * 5000):
        page = await http.get(path)
        nonce = page.text.removeprefix("<p>The app, with ")
        policy = page.headers["content-security-policy"]
        assert re.fullmatch("[0-9a-f]{32}", nonce), path
        assert policy.startswith(f"default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}';")
        assert (page.headers["cache-control"], page.headers["x-content-type-options"]) == ("no-store", "nosniff")
        nonces.add(nonce)
    assert len(nonces) == 7


async def test_what_is_not_a_page_does_not_get_one(http):
    for path in ("/api", "/api/", "/api/nope", "/assets/gone-a1B2.js"):
        assert (await http.get(path)).status_code == 404
    assert (await http.post("/")).status_code == 405


@pytest.mark.parametrize(("accepted", "encoding"), [("br, gzip", "gzip"), ("identity", None), ("gzip;q=0", None)])
async def test_a_hashed_file_is_cached_for_good_and_compressed_for_who_accepts_it(http, accepted, encoding):
    script = await http.get("/assets/main-a1B2.js", headers={"Accept-Encoding": accepted})
    assert (script.text, script.headers.get("content-encoding")) == (SCRIPT, encoding)
    assert script.headers["content-type"].startswith("text/javascript")
    assert "immutable" in script.headers["cache-control"]


async def test_a_rebuild_is_picked_up(http, build):
    first = await http.get("/theme.js")
    cached = {"If-None-Match": first.headers["etag"]}
    assert first.headers["cache-control"] == "no-cache"
    assert (await http.get("/theme.js", headers=cached)).status_code == 304

    (build / "theme.js").write_text("// another")
    assert (await http.get("/theme.js", headers=cached)).text == "// another"
    (build / "index.html").unlink()
    missing = await http.get("/")
    assert (missing.status_code, "scripts/setup" in missing.text) == (503, True)


async def test_no_path_leads_out_of_the_build(http, build, tmp_path):
    for file in (tmp_path / "private.txt", build / ".hidden"):
        file.write_text("private")
    (build / "link.txt").symlink_to(tmp_path / "private.txt")
    upward = ("/../private.txt", "/assets/../../private.txt", "/%2e%2e/private.txt", "/..%2fprivate.txt")
    for path in (*upward, f"/{tmp_path}/private.txt", "/link.txt", "/.hidden"):
        # The extension sends the path as it is, where httpx would tidy it.
        reply = await http.send(httpx.Request("GET", http.base_url, extensions={"target": path.encode()}))
        assert reply.status_code in (200, 404)
        assert "private" not in reply.text, path


async def test_a_large_reply_is_compressed_when_it_crosses_a_network(board):
    async def encoding(path, headers):
        reply = await board.send("GET", path, headers=headers)
        assert reply.json()
        return reply.headers.get("content-encoding")

    proxied = {"X-Forwarded-For": "192.0.2.7"}
    assert await encoding("/openapi.json", proxied) == "gzip"
    assert await encoding("/openapi.json", proxied | {"Accept-Encoding": "identity"}) is None
    assert await encoding("/openapi.json", {}) is None
    assert await encoding("/health", proxied) is None


async def test_only_the_preview_frame_runs_inline_scripts_and_it_has_no_origin_and_no_way_out(http, board):
    policy = (await http.get("/sandbox-frame")).headers["content-security-policy"]
    assert policy.startswith("sandbox allow-scripts; default-src 'none';")
    assert re.findall(r"[\w-]+ 'self'|https?:|\*", policy) == ["frame-ancestors 'self'"]
    assert "unsafe" not in (await http.get("/")).headers["content-security-policy"]
    await board.call("GET", "/companies", headers={"Sec-Fetch-Dest": "iframe"}, status=403)
