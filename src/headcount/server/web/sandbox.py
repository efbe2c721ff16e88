"""The frame in which the app previews someone else's HTML. The app hands it the text, so it needs no credentials."""

from starlette.responses import HTMLResponse, Response

# With a hyphen, which no company's prefix has.
PATH = "/sandbox-frame"

# Its scripts run with no origin, and no source here is an address. The app's own `frame-src` keeps it from leaving.
_POLICY = (
    "sandbox allow-scripts",
    "default-src 'none'",
    "script-src 'unsafe-inline' 'unsafe-eval'",
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
    "font-src data:",
    "media-src data: blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
)

_PAGE = """<!doctype html>
<html lang="en">
<title>Preview</title>
<script>
addEventListener("message", ({ source, data }) => {
  if (source !== parent || parent === self) return;
  // No policy covers these.
  delete self.RTCPeerConnection;
  delete self.webkitRTCPeerConnection;
  document.open();
  // Following a link would be refused, and leave the browser's error page in the preview's place.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node.matches?.(":any-link"));
    if (link && !/^(#|javascript:)/i.test(link.getAttribute("href"))) event.preventDefault();
  }, true);
  document.write(data);
  document.close();
});
</script>
</html>
"""


def frame() -> Response:
    headers = {
        "Content-Security-Policy": "; ".join(_POLICY),
        "Cache-Control": "no-cache",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
    }
    return HTMLResponse(_PAGE, headers=headers)
