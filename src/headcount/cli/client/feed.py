"""A company's live events, over its WebSocket."""

import json
from collections.abc import Generator
from urllib.parse import urlencode

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from headcount.cli.client.api import Api, Json
from headcount.cli.failure import Refusal, Unreachable


def latest_cursor(api: Api, company_id: str) -> int:
    newest = api.get(f"/companies/{company_id}/activity", limit=1)
    return int(newest[0]["seq"]) if newest else 0


def frames(api: Api, company_id: str, after: int) -> Generator[Json, None, None]:
    """Every frame after a cursor. It ends only by raising, when the connection does."""
    server = api.connection
    url = f"ws{server.url.removeprefix('http')}/api/companies/{company_id}/events/ws?{urlencode({'after': after})}"
    try:
        with connect(
            url,
            additional_headers=server.headers,
            proxy=None if server.is_local else True,
            max_size=None,
            close_timeout=1,
        ) as socket:
            while True:
                yield json.loads(socket.recv())
    except (OSError, WebSocketException) as error:
        if isinstance(error, InvalidStatus) and error.response.status_code == 403:
            raise Refusal("The server does not accept this token for the company's events.", 403) from None
        raise Unreachable(f"Lost the connection to {server.url}.") from None
