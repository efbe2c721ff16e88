"""The life of one process of a plugin: its events, its jobs, its tools and its calls."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn
from uuid import UUID, uuid4

from headcount.base.actor import Actor
from headcount.base.database import DATABASE_AWAY, Database, Reader, Tx
from headcount.base.errors import ApiError
from headcount.base.http.decoding import cause_of, convert, parse_json
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.domain.activity import store as activity
from headcount.domain.activity.model import EXCERPT_CHARS
from headcount.domain.plugins import calls, code, duty_store, job_store, log_store, settings, store, tool_call_store
from headcount.domain.plugins.duty_store import Duty
from headcount.domain.plugins.edit import note
from headcount.domain.plugins.model import FAILING_AFTER, Plugin
from headcount.domain.runs import store as runs
from headcount.domain.secrets.hidden import mask_text
from headcount.engine.lease import lease_seconds
from headcount.integrations.plugins.process import Down, Failure, Process, started
from headcount.runtimes.confinement import Confinement
from headcount.runtimes.contract import SetupError
from headcount.runtimes.supervisor.protocol import remove_folder

log = logging.getLogger(__name__)

START_SEC = 60
# After running for so long, its earlier crashes no longer count.
STEADY_SEC = 60
MAX_BACKOFF_SEC = 300
MAX_WAIT_SEC = 86_400
TOOLS_AT_ONCE = 8
# The cursor is moved past entries that the plugin does not follow only when it lags by so many.
_MAX_LAG = 1000


@dataclass(frozen=True)
class Site:
    """This server."""

    database: Database
    settings: Settings
    host_id: UUID
    confinement: Confinement | None


class Superseded(Exception):
    """The plugin was stopped or changed, or another server has taken it. That is no failure."""


def backoff(failures: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(failures - 1, 10), MAX_BACKOFF_SEC))


class Session:
    _process: Process

    def __init__(self, site: Site, plugin: Plugin, edition: str) -> None:
        self._site, self._database = site, site.database
        self._plugin, self._edition = plugin, edition
        self._actor = Actor(plugin=plugin.name, company_id=plugin.company_id)
        self._hidden: tuple[str, ...] = ()
        # The event or the job that is with the plugin, to be blamed if the process goes down.
        self._in_hand: int | str | None = None
        # Who it acts as for each event and tool call under way. Its calls are put down to the latest.
        self._reacting: list[Actor] = []
        # No event up to here is waiting. To forget this only makes the next search longer.
        self._searched = 0

    async def run(self) -> None:
        """Returns once the process is gone, with the cause on record."""
        with suppress(Superseded):
            try:
                await self._live()
            except (Down, SetupError) as cause:
                await self._record_down(self._clean(str(cause)))
            except (Superseded, *DATABASE_AWAY):
                raise
            except Exception as error:
                log.exception("Could not run the plugin %s", self._plugin.id)
                await self._record_down(f"Headcount met a {type(error).__name__}. The server's log has the cause.")

    async def _live(self) -> None:
        plugin, home = self._plugin, self._site.settings.home
        folder, package = await code.unpacked(self._reader(), home, plugin)
        async with self._writing() as tx:
            values, self._hidden = await settings.hand_over(tx, self._site.settings, plugin)
            await tool_call_store.abandon_taken(tx, plugin.id)
            keeps_old_code = await code.may_be_in_a_run(tx, self._site.host_id)
        for older in () if keeps_old_code else [each for each in folder.parent.iterdir() if each != folder]:
            await asyncio.to_thread(remove_folder, older)
        manifest = plugin.manifest
        order = {"folder": str(folder), "package": package, "settings": values, "events": manifest.events}
        order |= {"jobs": list(manifest.jobs), "tools": list(manifest.tools)}
        async with self._with_process(folder):
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._process.listen(self._serve))
                    tasks.create_task(self._watch(tasks, ready := asyncio.Event()))
                    if failure := (await self._process.ask("start", order, START_SEC, "starting")).error:
                        raise Down(f"It could not start. {failure.message}")
                    async with self._writing() as tx:
                        await duty_store.note_running(tx, plugin.id)
                        await log_store.append(tx, plugin.id, "headcount", [f"Started version {manifest.version}."])
                        note(tx, plugin, "running")
                    ready.set()
                    tasks.create_task(self._process.keep_pinging())
                    await self._work()
            except ExceptionGroup as group:
                raise group.exceptions[0] from None

    @asynccontextmanager
    async def _with_process(self, folder: Path) -> AsyncIterator[None]:
        work = code.folder_of(self._site.settings.home, self._plugin.id) / "work"
        async with started(folder, work, self._site.confinement) as self._process:
            keeping = asyncio.create_task(self._keep_log())
            try:
                yield
            finally:
                self._process.kill()
                # Its last words are often the cause.
                with suppress(TimeoutError):
                    await asyncio.wait_for(keeping, 2)

    async def _keep_log(self) -> None:
        async for lines in self._process.output(self._hidden):
            with suppress(*DATABASE_AWAY):
                async with self._database.transaction(self._plugin.company_id) as tx:
                    await log_store.append(tx, self._plugin.id, "plugin", lines)

    async def _watch(self, tasks: asyncio.TaskGroup, ready: asyncio.Event) -> NoReturn:
        """What cannot wait for a long job: being stopped, and calls of tools."""
        plugin, under_way = self._plugin, set[asyncio.Task[None]]()
        with self._database.signals.listen(plugin.company_id) as listener:
            while True:
                # Before another server would take over from one that has lost the database.
                try:
                    # Not `wait_for`, which on Python 3.11 loses a cancellation that comes just as the answer does.
                    async with asyncio.timeout(lease_seconds(self._site.settings)):
                        duty = await self._duty(self._reader())
                except TimeoutError:
                    raise ConnectionError("The database does not answer") from None
                if duty.failures and (duty.running_for or 0) >= STEADY_SEC:
                    async with self._writing() as tx:
                        await duty_store.note_steady(tx, plugin.id)
                        note(tx, plugin, "recovered")
                under_way = {task for task in under_way if not task.done()}
                if duty.has_tool_calls and ready.is_set() and len(under_way) < TOOLS_AT_ONCE:
                    async with self._writing() as tx:
                        taken = await tool_call_store.take(tx, plugin.id, TOOLS_AT_ONCE - len(under_way))
                    under_way |= {tasks.create_task(self._use_tool(*call)) for call in taken}
                await listener.wait(0.2 if duty.has_tool_calls else self._site.settings.tick_seconds)

    async def _work(self) -> NoReturn:
        """Jobs and events take turns, so that neither can keep the other out."""
        with self._database.signals.listen(self._plugin.company_id) as listener:
            while True:
                duty = await self._duty(self._reader())
                if is_job_due := duty.job_in is not None and duty.job_in <= 0:
                    await self._run_job()
                    duty = await self._duty(self._reader())
                if (duty.event_in <= 0 and await self._deliver_event(duty.event_cursor)) or is_job_due:
                    continue
                waits = (duty.job_in, duty.event_in, self._site.settings.tick_seconds)
                await listener.wait(max(min(each for each in waits if each and each > 0), 0.05))

    async def _deliver_event(self, cursor: int) -> bool:
        plugin, db = self._plugin, self._reader()
        if not plugin.manifest.events:
            return False
        latest = await activity.latest_cursor(db)
        if not (waiting := await store.events_after(db, plugin, max(cursor, self._searched), 1)):
            self._searched = latest
            if latest - cursor > _MAX_LAG:
                async with self._writing() as tx:
                    await store.move_cursor(tx, plugin.id, latest)
            return False
        (entry,) = await activity.following(db, waiting[0].seq - 1, 1)
        self._in_hand = entry.seq
        cause = entry.run_id
        if entry.issue_id and not cause and entry.actor_type != "user":
            cause = await runs.behind_issue(db, entry.issue_id)
        with self._reacting_to(cause, by_plugin=entry.actor_type == "plugin"):
            answer = await self._process.ask("event", entry, plugin.manifest.timeout, f"event {entry.seq}")
        self._in_hand = None
        if answer.error:
            async with self._writing() as tx:
                await self._put_event_off(tx, entry.seq, answer.error)
            return True
        # It has been handled, whatever has become of the plugin meanwhile.
        async with self._database.transaction(plugin.company_id, self._actor) as tx:
            if await tx.value("SELECT event_failures >= $2 FROM plugins WHERE id = $1", plugin.id, FAILING_AFTER):
                note(tx, plugin, "recovered")
            await store.move_cursor(tx, plugin.id, entry.seq)
        return True

    async def _put_event_off(self, tx: Tx, seq: int, failure: Failure) -> None:
        """It is never given up on. Those behind it wait until it succeeds or a person skips it."""
        plugin = await store.get(tx, self._plugin.id)
        if plugin.event_cursor >= seq:
            return
        if wait := await self._asked_wait(tx, failure, f"Event {seq}"):
            await duty_store.put_event_off(tx, plugin.id, plugin.event_failures, plugin.event_error, tx.now + wait)
            return
        failures, error = plugin.event_failures + 1, self._clean(failure.message)
        await duty_store.put_event_off(tx, plugin.id, failures, error, tx.now + backoff(failures))
        await self._failed(tx, f"event {seq}", failures, error)

    async def _run_job(self) -> None:
        async with self._writing() as tx:
            name = await job_store.take_due(tx, self._plugin.id)
        if name is None:
            return
        self._in_hand = name
        answer = await self._process.ask("job", {"name": name}, self._plugin.manifest.timeout, f"the job {name}")
        self._in_hand = None
        async with self._writing() as tx:
            await self._end_job(tx, name, answer.error)

    async def _end_job(self, tx: Tx, name: str, failure: Failure | None) -> None:
        if failure is None:
            await job_store.note_end(tx, self._plugin.id, name, None)
        elif wait := await self._asked_wait(tx, failure, f"The job {name}"):
            await job_store.set_next(tx, self._plugin.id, name, tx.now + wait)
        else:
            error = self._clean(failure.message)
            await self._failed(tx, f"the job {name}", await job_store.note_end(tx, self._plugin.id, name, error), error)

    async def _use_tool(self, call_id: UUID, request: dict[str, Any]) -> None:
        what = f"the tool {request['name']}"
        try:
            with self._reacting_to(UUID(request["runId"]) if request["runId"] else None):
                answer = await self._process.ask("tool", request, self._plugin.manifest.timeout, what)
        except Down:
            # It is not the fault of the event or the job.
            self._in_hand = None
            raise
        text = self._clean(answer.error.message) if answer.error else self._masked(answer.result or "")
        async with self._database.transaction(self._plugin.company_id) as tx:
            await tool_call_store.answer(tx, call_id, text, is_error=bool(answer.error))

    @contextmanager
    def _reacting_to(self, run_id: UUID | None, *, by_plugin: bool = False) -> Iterator[None]:
        """Work that it starts meanwhile joins that run's chain, and so cannot feed itself for ever."""
        self._reacting.append(actor := replace(self._actor, plugin_cause=run_id, answers_plugin=by_plugin))
        try:
            yield
        finally:
            self._reacting.remove(actor)

    async def _serve(self, method: str, raw: bytes) -> dict[str, object]:
        plugin = self._plugin
        try:
            call = calls.permitted(plugin, method)
            given = parse_json(raw)
            # State is shown to nobody else, and may be meant to hold a token.
            if isinstance(given, dict) and call.capability != "state":
                given = {name: self._masked(each) if isinstance(each, str) else each for name, each in given.items()}
            params = convert(given, call.params, [])
            if call.writes:
                async with self._writing() as tx:
                    with tx.acting_as(self._reacting[-1] if self._reacting else self._actor):
                        return {"result": await call.handler(tx, plugin, params)}
            await self._duty(db := self._reader())
            return {"result": await call.handler(db, plugin, params)}
        except ApiError as error:
            words = self._clean(cause_of(error))
            if error.is_audited:
                await self._record_refusal(method, error, words)
            return {"error": {"code": error.code, "message": words}}

    async def _record_refusal(self, method: str, error: ApiError, words: str) -> None:
        if not await activity.ration_left(self._reader(), self._plugin.company_id, "request.refused"):
            return
        async with self._writing() as tx:
            details = {"route": method, "status": error.status, "code": error.code, "message": words, "targetId": None}
            activity.record(tx, "request.refused", "request", uuid4(), details)
            await log_store.append(tx, self._plugin.id, "headcount", [f"Refused {method}: {words}"])

    async def _record_down(self, cause: str) -> None:
        async with self._writing() as tx:
            failures = (await self._duty(tx)).failures + 1
            # An event that brings it down has a backoff of its own, which must not keep jobs and tools waiting.
            wait = backoff(1 if isinstance(self._in_hand, int) else failures)
            await duty_store.note_down(tx, self._plugin.id, failures, cause, tx.now + wait)
            await tool_call_store.abandon_taken(tx, self._plugin.id)
            if isinstance(self._in_hand, int):
                await self._put_event_off(tx, self._in_hand, Failure("failed", cause))
            elif self._in_hand:
                await self._end_job(tx, self._in_hand, Failure("failed", cause))
            said = f"{cause} It is started again in {wait.seconds} s."
            await log_store.append(tx, self._plugin.id, "headcount", [said])
            if failures <= FAILING_AFTER:
                note(tx, self._plugin, "crashed", error=cause, failures=failures)

    async def _asked_wait(self, tx: Tx, failure: Failure, what: str) -> timedelta | None:
        if failure.code != "retry_later" or failure.seconds is None:
            return None
        seconds = min(max(failure.seconds, 1), MAX_WAIT_SEC)
        said = f"{what} is put off for {seconds:.0f} s. {self._clean(failure.message)}"
        await log_store.append(tx, self._plugin.id, "headcount", [said.strip()])
        return timedelta(seconds=seconds)

    async def _failed(self, tx: Tx, what: str, failures: int, error: str) -> None:
        await log_store.append(tx, self._plugin.id, "headcount", [f"It failed on {what}. {error}"])
        # The activity log is kept for ever, and a plugin may fail for as long.
        if failures <= FAILING_AFTER:
            note(tx, self._plugin, "failed", on=what, error=error, failures=failures)

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[Tx]:
        """Checked under the company's lock, so nothing lands after a stop, an upgrade or a take-over."""
        async with self._database.transaction(self._plugin.company_id, self._actor) as tx:
            await self._duty(tx)
            yield tx

    async def _duty(self, db: Reader) -> Duty:
        duty = await duty_store.duty(db, self._plugin.id, self._site.host_id)
        if duty is None or duty.edition != self._edition:
            raise Superseded
        return duty

    def _reader(self) -> Reader:
        return self._database.reader(self._plugin.company_id, self._actor)

    def _masked(self, text: str) -> str:
        return mask_text(text, self._hidden).replace("\0", "\ufffd")

    def _clean(self, words: str) -> str:
        return shorten(self._masked(words), EXCERPT_CHARS)
