from urllib.parse import urlsplit

from headcount.base.errors import StartupError


def origin_of(address: str, variable: str, example: str) -> str:
    """As much of an address as may be shown. Its user, path and query can be credentials."""
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    except ValueError:
        pass
    raise StartupError(f"{variable} must be an address such as {example}.")
