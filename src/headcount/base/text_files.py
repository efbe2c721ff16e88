"""Reading text as editors save it."""

import codecs


def decode_text(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 where a byte-order mark says so, without that mark and with any line ending as a newline."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n")
