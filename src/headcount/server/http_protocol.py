"""Uvicorn's HTTP protocol with a limit on a request's address and headers, which it would hold at any size."""

import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024

_REFUSAL = msgspec.json.encode(
    {
        "error": f"The address and the headers are too large: the limit is {MAX_HEAD_BYTES >> 10} KiB together.",
        "code": "too_large",
    }
)


class HttpProtocol(HttpToolsProtocol):
    # Received since the parser last handed anything on. It keeps an unfinished header, or trailer, to itself.
    _held = 0

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse()

    def on_headers_complete(self) -> None:
        self._held = len(self.url) + sum(len(name) + len(value) + len(": \r\n") for name, value in self.headers)
        if self._held > MAX_HEAD_BYTES:
            # It stops the parser, and leads to `send_400_response`.
            raise OverflowError
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if self._held > MAX_HEAD_BYTES:
            self._refuse()
        else:
            super().send_400_response(msg)

    def _refuse(self) -> None:
        self.transport.write(
            b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/json\r\n"
            b"connection: close\r\ncontent-length: %d\r\n\r\n%b" % (len(_REFUSAL), _REFUSAL)
        )
        self.transport.close()
