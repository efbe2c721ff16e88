"""gzip, for those who accept it."""

import asyncio
import gzip
import re

from starlette.requests import Request
from starlette.responses import Response

from headcount.server.access import is_from_this_machine

# A smaller reply fits in a connection's first round trip as it is.
LARGE_REPLY_BYTES = 14_000

_REFUSED = re.compile(r"q=0(\.0*)?")


def accepts_gzip(request: Request) -> bool:
    offers = request.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
    parted = (offer.partition(";") for offer in offers)
    return any(name == "gzip" and not _REFUSED.fullmatch(weight) for name, _, weight in parted)


async def compress_if_worthwhile(request: Request, response: Response) -> None:
    """Over loopback, compressing takes longer than sending."""
    if len(response.body) >= LARGE_REPLY_BYTES and accepts_gzip(request) and not is_from_this_machine(request):
        response.body = await asyncio.to_thread(gzip.compress, response.body, 1)
        response.headers.update({"Content-Encoding": "gzip", "Content-Length": str(len(response.body))})
