"""`headcount service`, which has systemd or launchd keep the server running."""

import argparse
import os
import plistlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from headcount.base.errors import StartupError
from headcount.base.home import Home

ENV_FILE = "service.env"
# A service starts with almost no environment, so these are carried over. The rest would be a surprise.
_KEPT = ("PATH", "LANG", "DATABASE_URL", "SENTRY_DSN", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY")
_KEPT_PREFIXES = (
    "HEADCOUNT_MASTER_KEY",
    "HEADCOUNT_STORAGE_URL",
    "HEADCOUNT_METRICS_TOKEN",
    "AWS_",
    "OTEL_",
    # What a `DATABASE_URL` leaves out is read from these.
    *("PGHOST", "PGPORT", "PGUSER", "PGDATABASE", "PGPASS", "PGSSL", "PGSERVICE"),
    "TEMPORAL_",
)
# Each run gets its grace period, of up to ten minutes.
_STOP_SEC = 630


@dataclass(frozen=True)
class Service:
    file: Path
    content: bytes
    # These may fail, if it is not there yet.
    to_stop: list[list[str]]
    to_start: list[list[str]]
    log_hint: str


def command_for(home: Home, up_options: list[str]) -> list[str]:
    """The variables are read from the home, since anyone can read a service's definition."""
    up = [sys.executable, "-m", "headcount", "up", "--home", str(home.path), "--no-open", *up_options]
    return ["/bin/sh", "-c", 'set -a; . "$0"; exec "$@"', str(home.path / ENV_FILE), *up]


def systemd(home: Home, up_options: list[str]) -> Service:
    is_root = os.geteuid() == 0
    own_config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folder, scope = (Path("/etc/systemd/system"), []) if is_root else (own_config / "systemd/user", ["--user"])
    reload = [sys.executable, "-m", "headcount", "restart", "--home", str(home.path)]
    lines = [
        *("[Unit]", "Description=Headcount", "After=network-online.target", "", "[Service]"),
        # Without it, a system service has no HOME.
        *["User=root"] * is_root,
        f"ExecStart={_unit_command(command_for(home, up_options))}",
        f"ExecReload={_unit_command(reload)}",
        *("Restart=on-failure", "RestartSec=2", f"TimeoutStopSec={_STOP_SEC}"),
        *("# Runs outlive a crash of the server, which picks them up again.", "KillMode=process", "OOMPolicy=continue"),
        *("", "[Install]", f"WantedBy={'multi-user' if is_root else 'default'}.target", ""),
    ]
    control = ["systemctl", *scope]
    start = [[*control, "daemon-reload"], [*control, "enable", "headcount"], [*control, "restart", "headcount"]]
    hint = f"Its log: {shlex.join(['journalctl', *scope, '-u', 'headcount'])}"
    hint += "" if is_root else "\nTo keep it running when you log out: loginctl enable-linger"
    stop = [[*control, "disable", "--now", "headcount"]]
    return Service(folder / "headcount.service", "\n".join(lines).encode(), stop, start, hint)


def _unit_command(words: list[str]) -> str:
    special = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"}
    return " ".join(f'"{word.translate(str.maketrans(special))}"' for word in words)


def launchd(home: Home, up_options: list[str]) -> Service:
    file, log = Path.home() / "Library/LaunchAgents/headcount.server.plist", home.path / "server.log"
    job = {
        "Label": "headcount.server",
        "ProgramArguments": command_for(home, up_options),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "AbandonProcessGroup": True,
        "ExitTimeOut": _STOP_SEC,
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
    }
    target = [f"gui/{os.getuid()}", str(file)]
    stop, start = [["launchctl", "bootout", *target]], [["launchctl", "bootstrap", *target]]
    return Service(file, plistlib.dumps(job), stop, start, f"Its log: {log}")


def run(arguments: list[str], up_parser: argparse.ArgumentParser) -> None:
    parser = argparse.ArgumentParser(
        "headcount service",
        description="Have systemd or launchd keep the server running. Any other option is passed to `headcount up`.",
        allow_abbrev=False,
    )
    parser.add_argument("action", choices=("install", "uninstall", "print"), help="print only shows the definition")
    parser.add_argument("--home", type=Path, metavar="DIR", help="as for `headcount up`")
    options, up_options = parser.parse_known_args(arguments)
    # A wrong option is refused now, and not at every start.
    up_parser.parse_args(up_options)
    home = Home.locate(options.home)
    service = (launchd if sys.platform == "darwin" else systemd)(home, up_options)
    if options.action == "print":
        print(service.content.decode(), end="")
        return
    try:
        (install if options.action == "install" else uninstall)(service, home)
    except OSError as error:
        raise StartupError(f"Cannot use {error.filename}: {error.strerror}.") from None


def install(service: Service, home: Home) -> None:
    home.create()
    if service.file.exists():
        _control(service.to_stop, may_fail=True)
    # The service could not start beside a server that runs in a terminal.
    with home.exclusive():
        kept = {name: value for name, value in os.environ.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
        if not (home.path / ENV_FILE).exists():
            home.remembered(
                ENV_FILE,
                "\n".join(
                    f"{name}={shlex.quote(value)}" for name, value in sorted(kept.items()) if name.isidentifier()
                ),
            )
    service.file.parent.mkdir(parents=True, exist_ok=True)
    service.file.write_bytes(service.content)
    _control(service.to_start)
    print(f"Installed and started {service.file}.\nIts variables: {home.path / ENV_FILE}\n{service.log_hint}")


def uninstall(service: Service, home: Home) -> None:
    if not service.file.exists():
        raise StartupError(f"No service is installed at {service.file}.")
    _control(service.to_stop, may_fail=True)
    service.file.unlink()
    print(f"Stopped and removed the service. {home.path} is as it was.")


def _control(commands: list[list[str]], *, may_fail: bool = False) -> None:
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode and not may_fail:
            raise StartupError(f"`{shlex.join(command)}` failed: {done.stderr.strip()}")
