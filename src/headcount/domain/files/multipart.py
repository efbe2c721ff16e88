"""The one file of a multipart form, read as it arrives."""

import re
from collections.abc import AsyncIterator
from urllib.parse import unquote

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from headcount.base.errors import BadRequest, TooLarge
from headcount.base.http.transfer import Upload
from headcount.base.names import shorten

FIELD = "file"
MAX_FILE_BYTES = 100 * 1024 * 1024
# For the boundaries, the headers and any other fields.
MAX_FORM_BYTES = 64 * 1024
MAX_PARTS = 100

_HOW = f"Send multipart/form-data with the file in a field named `{FIELD}`."


class FileForm:
    """Its attributes are complete once `content` has been read to the end."""

    def __init__(self, upload: Upload) -> None:
        kind, options = parse_options_header(upload.content_type)
        if kind != b"multipart/form-data" or not options.get(b"boundary"):
            raise BadRequest(_HOW, code="invalid_upload")
        if upload.length > MAX_FILE_BYTES + MAX_FORM_BYTES:
            raise _too_large()
        self.filename: str | None = None
        self.content_type = ""
        self.fields: dict[str, bytes] = {}
        self._upload, self._boundary = upload, options[b"boundary"]
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._field = ""
        self._ready: list[bytes] = []
        self._file_bytes = self._parts = 0
        self._ended = False

    async def content(self) -> AsyncIterator[bytes]:
        received = 0
        try:
            parser = self._parser()
            async for chunk in self._upload.chunks:
                parser.write(chunk)
                received += len(chunk)
                if self._file_bytes > MAX_FILE_BYTES:
                    raise _too_large()
                if received - self._file_bytes > MAX_FORM_BYTES:
                    raise TooLarge(f"The form holds over {MAX_FORM_BYTES // 1024} KiB besides its file. {_HOW}")
                if self._ready:
                    yield b"".join(self._ready)
                    self._ready.clear()
        except FormParserError as error:
            raise BadRequest(f"The form cannot be read ({error}). {_HOW}", code="invalid_upload") from None
        if not self._ended:
            raise BadRequest("The form ends before its closing boundary.", code="invalid_upload")
        if self.filename is None:
            raise BadRequest(f"The form has no file. {_HOW}", code="invalid_upload")

    def _parser(self) -> MultipartParser:
        return MultipartParser(
            self._boundary,
            {
                "on_part_begin": self._begin_part,
                "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                "on_header_field": lambda data, start, end: self._headers[-1][0].extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._headers[-1][1].extend(data[start:end]),
                "on_headers_finished": self._begin_content,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    def _begin_part(self) -> None:
        self._headers.clear()
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise TooLarge(f"The form has over {MAX_PARTS} parts. {_HOW}")

    def _begin_content(self) -> None:
        headers = {bytes(name).lower(): bytes(value) for name, value in self._headers}
        _, options = parse_options_header(headers.get(b"content-disposition"))
        self._field = options.get(b"name", b"").decode(errors="replace")
        if self._field != FIELD:
            if b"filename" in options:
                raise BadRequest(
                    f"The file is in the field {shorten(self._field, 100)!r}. {_HOW}", code="invalid_upload"
                )
            self.fields[self._field] = b""
        elif self.filename is not None:
            raise BadRequest("The form has two files. Send each in a request of its own.", code="invalid_upload")
        else:
            # Browsers and curl escape these three, and nothing else, not even the percent sign.
            name = options.get(b"filename", b"").decode(errors="replace")
            self.filename = re.sub("%(22|0A|0D)", lambda found: unquote(found[0]), name)
            self.content_type = headers.get(b"content-type", b"").decode("latin-1")

    def _take(self, data: bytes, start: int, end: int) -> None:
        if self._field == FIELD:
            self._ready.append(data[start:end])
            self._file_bytes += end - start
        else:
            self.fields[self._field] += data[start:end]

    def _end(self) -> None:
        self._ended = True


def _too_large() -> TooLarge:
    return TooLarge(f"The file is too large: the limit is {MAX_FILE_BYTES} bytes ({MAX_FILE_BYTES >> 20} MiB).")
