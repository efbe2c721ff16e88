"""The door for workers, under /worker. A worker's token opens nothing else, and here only that worker's runs."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from headcount import __version__
from headcount.base.errors import BadRequest, Conflict, NotFound, Unauthorized
from headcount.base.http.decoding import MAX_BODY_BYTES
from headcount.domain.identity.tokens import token_hash
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import Run
from headcount.domain.workspaces import host_store
from headcount.engine.workers import claims, protocol, reports, store, worktrees
from headcount.engine.workplace import Workplace
from headcount.server.access import as_uuid
from headcount.server.dispatch import body_of, explaining_failure, json_response

T = TypeVar("T")

_STEPS: dict[str, tuple[type, Callable[[Workplace, Run, Any], Awaitable[object]]]] = {
    "claim": (protocol.Claim, claims.claim),
    "commits": (protocol.WantedCommits, worktrees.send_commits),
    "start": (protocol.Start, reports.start),
    "progress": (protocol.Progress, reports.progress),
    "draft": (protocol.Work, worktrees.take_draft),
    "end": (protocol.Ending, reports.end),
}
_STEPS_WITH_GIT = ("claim", "commits", "draft", "end")


def serving_workers(app: ASGIApp, place: Workplace) -> ASGIApp:
    async def answer(request: Request) -> Response:
        return json_response(await _answer(place, request), 200)

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and scope["path"].startswith(f"{protocol.PATH}/"):
            await (await explaining_failure(answer, Request(scope, receive)))(scope, receive, send)
        else:
            await app(scope, receive, send)

    return either


async def _answer(place: Workplace, request: Request) -> object:
    db, headers = place.database.reader(), request.headers
    worker = await store.holder_of(db, token_hash(headers.get("authorization", "").removeprefix("Bearer ")))
    if worker is None:
        raise Unauthorized("This worker's token is unknown or revoked. `headcount worker create` makes a new one.")
    if headers.get(protocol.VERSION_HEADER) != __version__:
        raise Conflict(f"The server is Headcount {__version__}, and its workers must be too.")
    if (home_id := as_uuid(headers.get(protocol.HOME_HEADER, ""))) is None:
        raise BadRequest(f"{protocol.HOME_HEADER} must be the id of the worker's home.")
    match request.scope["path"].split("/")[2:]:
        case ["pulse"]:
            return await reports.hear(place, worker, home_id, await _body(request, protocol.Pulse, MAX_BODY_BYTES))
        case ["runs", reference, step] if step in _STEPS and (run_id := as_uuid(reference)):
            if (company_id := await store.company_of_run(db, worker["id"], run_id)) is None:
                raise NotFound(f"This worker has no run {run_id}.")
            if worker["home_id"] != home_id:
                raise reports.in_use_elsewhere(worker)
            shape, handler = _STEPS[step]
            body: object = await _body(request, shape, protocol.MAX_MESSAGE_BYTES)
            run = await runs.get(place.database.reader(company_id), run_id)
            if run.project_workspace_id and step in _STEPS_WITH_GIT:
                # The worker keeps the work until that server is back, unless the run is given up.
                is_given_up = run.status != "running"
                await host_store.require_here(
                    db, run.project_workspace_id, place.home.host_id(), unless_silent=is_given_up
                )
            return await handler(place, run, body)
    raise NotFound("There is no such route.")


async def _body(request: Request, shape: type[T], limit: int) -> T:
    try:
        return msgspec.json.decode(await body_of(request, limit), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadRequest(f"The body is not what a worker sends: {error}.") from None
