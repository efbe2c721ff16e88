"""Whether this machine has what the server and its agents need."""

import asyncio
import os
import shutil
from datetime import timedelta
from pathlib import Path

import msgspec

from headcount.base.database import Database, Reader
from headcount.base.settings import Settings
from headcount.domain.agents.hidden_settings import without_values
from headcount.domain.governance import instance_store
from headcount.engine.background import complaints
from headcount.engine.backups import store as backups
from headcount.engine.doctor.model import Finding, finding
from headcount.runtimes.confinement import Unconfined, confinement_of
from headcount.runtimes.git import GitError
from headcount.runtimes.registry import UNUSABLE, adapter_of
from headcount.runtimes.workspaces import sources

LOW_DISK_BYTES = 1024**3
# Testing a runtime may start its program.
MAX_RUNTIMES_TESTED = 20


async def check(database: Database, settings: Settings) -> list[Finding]:
    db = database.reader()
    return [
        await _database(db),
        await _loops(database, db),
        await _pause(db),
        *_home(settings.home.path),
        await _backups(db, settings),
        _access(settings),
        _confinement(settings),
        await _runtimes(db),
        await _workspaces(db),
    ]


async def _database(db: Reader) -> Finding:
    version = str(await db.value("SHOW server_version")).split()[0]
    unsafe = await db.column(
        "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'"
    )
    return finding(
        "database",
        f"PostgreSQL {version} answers, and commits to disk.",
        "These settings of PostgreSQL are off, so a power cut can lose work.",
        "Turn them on in the database's configuration.",
        unsafe,
        "warn",
    )


async def _loops(database: Database, db: Reader) -> Finding:
    stuck = [f"`{name}` {problem}" for name, pulse in database.pulses.items() if (problem := pulse.problem(db.now))]
    return finding(
        "loops",
        "The background loops are going round, and no row is set aside.",
        "The background loops are in trouble.",
        "The server's log has the cause. `headcount restart` loses nothing.",
        [*stuck, *await complaints(db)],
    )


async def _pause(db: Reader) -> Finding:
    return finding(
        "pause",
        "Headcount is not paused.",
        "All of Headcount is paused, so no run starts in any company.",
        "Run `headcount resume`.",
        [f"since {at}" for at in await db.column("SELECT paused_at FROM instance WHERE paused_at IS NOT NULL")],
        "warn",
    )


def _home(path: Path) -> list[Finding]:
    free, mode = shutil.disk_usage(path).free, path.stat().st_mode & 0o777
    return [
        finding(
            "disk",
            f"The home's disk has {free / 1024**3:,.0f} GiB free.",
            "The home's disk is nearly full, and the database stops when it is.",
            "Free some space. `headcount workspace list` shows worktrees that could be cleaned up.",
            [f"{free // 1024**2:,} MiB free"] if free < LOW_DISK_BYTES else [],
            "warn",
        ),
        finding(
            "home",
            "Only the server's user can open the home folder.",
            "Other users can open the home folder, which has the owner's token and the master key.",
            "Run `chmod 700` on it.",
            [f"{path} has mode {mode:o}"] if mode & 0o077 else [],
        ),
    ]


async def _backups(db: Reader, settings: Settings) -> Finding:
    status = await backups.status(db, settings.home)
    if status.failure:
        fix = "Put that right, then run `headcount backup`. Otherwise it is tried again every hour."
        return Finding("backups", "fail", "The daily backup is failing.", [status.failure.error], fix)
    if not (await instance_store.retention(db)).daily_backups:
        return Finding("backups", "ok", "Daily backups are turned off.")
    last = status.last_daily_at
    return finding(
        "backups",
        f"The last daily backup was made on {last[:10]}." if last else "No daily backup has been made yet.",
        "The daily backup is more than a day late.",
        "`headcount backup list` says whether one is being written. `headcount backup` makes one now.",
        [f"due since {status.next_daily_at}"] if await backups.is_due(db, by=timedelta(days=1)) else [],
        "warn",
    )


def _access(settings: Settings) -> Finding:
    return finding(
        "access",
        "Every request needs a token.",
        "Any program on this machine can act as the board, and that includes the agents.",
        "Start the server without this option.",
        ["--trust-loopback"] if settings.trust_loopback else [],
        "warn",
    )


def _confinement(settings: Settings) -> Finding:
    found = confinement_of(settings.home.path, settings.confine)
    if not isinstance(found, Unconfined):
        return Finding("confinement", "ok", "Runs cannot see Headcount's home, its database or its processes.")
    meaning = (
        "Runs are not confined. An agent can read the owner's token, the master key and the database, "
        "and so get round any approval or budget."
    )
    return Finding("confinement", "warn", meaning, [found.cause], found.fix)


async def _runtimes(db: Reader) -> Finding:
    """Once for each program and folder. Whether it is signed in takes its secrets, and so `headcount agent test`."""
    sql = """
        SELECT (array_agg(a.name ORDER BY a.seq))[1] AS name, count(*) AS agents, adapter_type,
            (array_agg(adapter_config ORDER BY a.seq))[1] AS config
        FROM agents a JOIN companies c ON c.id = a.company_id WHERE standing = 'active' AND c.status <> 'archived'
        GROUP BY adapter_type, adapter_config->'command', adapter_config->'cwd', adapter_config->'url',
            adapter_config->'env'->'PATH'
        ORDER BY count(*) DESC, 1"""
    groups = await db.rows(sql)

    async def problem(name: str, agents: int, adapter_type: str, config: dict[str, object]) -> str | None:
        adapter = adapter_of(adapter_type)
        report = await adapter.test_runtime(msgspec.convert(without_values(config), adapter.config_type))
        faults = (each.message for each in report.checks if each.level == "error" and each.code != "signed_out")
        others = f" and {agents - 1} more" if agents > 1 else ""
        return next((f"{name}{others}: {fault}" for fault in faults), None)

    problems = await asyncio.gather(*(problem(*group) for group in groups[:MAX_RUNTIMES_TESTED]))
    some = f", of the {MAX_RUNTIMES_TESTED} most used set-ups" if len(groups) > MAX_RUNTIMES_TESTED else ""
    return finding(
        "runtimes",
        f"Each agent's program and folder are there{some}.",
        "These agents cannot run as they are set up.",
        "Install the program or change the agent. `headcount agent test NAME` also checks its login.",
        [*filter(None, problems), *(f"The adapter {name}: {fault}" for name, fault in UNUSABLE.items())],
    )


async def _workspaces(db: Reader) -> Finding:
    sql = """
        SELECT p.name, w.kind, w.cwd FROM workspaces w JOIN projects p ON p.id = w.project_id
        WHERE w.retired_at IS NULL ORDER BY p.seq"""
    rows = await db.rows(sql)
    problems = [f"{name}: {cwd} is gone" for name, _, cwd in rows if cwd and not os.path.isdir(cwd)]  # noqa: PTH112
    if any(row["kind"] == "repository" for row in rows):
        try:
            await sources.require_recent_git()
        except GitError as error:
            problems.append(str(error))
    return finding(
        "workspaces",
        "Each project's folder is there, and git where it is needed.",
        "These workspaces cannot be used.",
        "Put the folder back, or point the project elsewhere with `headcount workspace set`.",
        problems,
    )
