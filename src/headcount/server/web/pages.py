"""Answers every request outside /api: with a file of the build, or else with the app's one page."""

import secrets
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from headcount.server.compression import accepts_gzip
from headcount.server.web import files, sandbox

_PAGE = "/index.html"
_HASHED = "/assets/"
_NONCE_PLACEHOLDER = b"__STYLE_NONCE__"

_NOT_BUILT = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Headcount</title>
<h1>The web app is not built</h1>
<p>The server and its API are running. In Headcount's checkout, run <code>scripts/setup</code>, then reload this page.
<p>If <code>HEADCOUNT_UI_DIR</code> is set, it must name a folder that holds a build.
</html>
"""


async def answer(folder: Path, request: Request) -> Response:
    path = request.scope["path"]
    if request.method not in ("GET", "HEAD"):
        return PlainTextResponse("The API is under /api.", 405, _headers("no-store") | {"Allow": "GET, HEAD"})
    if path == sandbox.PATH:
        return sandbox.frame()
    if path != _PAGE and (file := await files.find(folder, path)):
        return _file_response(request, file, "max-age=31536000, immutable" if path.startswith(_HASHED) else "no-cache")
    if path.startswith(_HASHED):
        # A tab from before an upgrade asks for scripts that are gone, and must not get a page in their place.
        return PlainTextResponse("There is no such file.", 404, _headers("no-store"))
    page = await files.find(folder, _PAGE)
    if page is None:
        return HTMLResponse(_NOT_BUILT, 503, _headers("no-store"))
    nonce = secrets.token_hex(16)
    return HTMLResponse(page.content.replace(_NONCE_PLACEHOLDER, nonce.encode()), 200, _headers("no-store", nonce))


def _file_response(request: Request, file: files.File, caching: str) -> Response:
    # A worker runs under the policy of its own file. The PDF reader's decodes scans with WebAssembly.
    is_worker = ".worker." in request.scope["path"]
    headers = _headers(caching, wasm=is_worker) | {"ETag": file.etag, "Vary": "Accept-Encoding"}
    if file.etag in request.headers.get("if-none-match", ""):
        return Response(None, 304, headers)
    if file.gzipped and accepts_gzip(request):
        return Response(file.gzipped, 200, headers | {"Content-Encoding": "gzip"}, file.media_type)
    return Response(file.content, 200, headers, file.media_type)


def _headers(caching: str, style_nonce: str | None = None, *, wasm: bool = False) -> dict[str, str]:
    policy = (
        "default-src 'none'",
        "script-src 'self' 'wasm-unsafe-eval'" if wasm else "script-src 'self'",
        # The component library adds a few <style> elements.
        f"style-src 'self' 'nonce-{style_nonce}'" if style_nonce else "style-src 'self'",
        "img-src 'self' data:",
        "font-src 'self'",
        "connect-src 'self'",
        # For previews of HTML. It also stops one from going to another site.
        "frame-src 'self'",
        "frame-ancestors 'none'",
        "base-uri 'none'",
        "form-action 'none'",
    )
    return {
        "Cache-Control": caching,
        "Content-Security-Policy": "; ".join(policy),
        "X-Content-Type-Options": "nosniff",
        # Other sites learn nothing. `no-referrer` would also blank the Origin that our own writes must carry.
        "Referrer-Policy": "same-origin",
    }
