"""Routines, their triggers and their firings in words."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from headcount.cli.client.api import Json
from headcount.cli.output.printer import Columns, Printer
from headcount.cli.output.words import counted, moment

SIGNING = {"bearer": "bearer token", "hmac_sha256": "HMAC signature", "github_hmac": "GitHub signature"}


def firing_result(status: str, issue: str | None, reason: str | None) -> str:
    issue = issue or "a deleted task"
    done = {"issue_created": f"made {issue}", "completed": f"made {issue}, now done", "coalesced": f"joined {issue}"}
    return done.get(status) or f"{status}. {reason}"


def result_of(firing: Json) -> str:
    issue = firing["linkedIssue"] and firing["linkedIssue"]["identifier"]
    slots = f"{counted(firing['slotCount'], 'slot')} " if firing["slotCount"] > 1 else ""
    return slots + firing_result(firing["status"], issue, firing["failureReason"])


def trigger_in_words(trigger: Json) -> str:
    words = "A call to the API"
    if schedule := trigger["schedule"]:
        words = f"{schedule['inWords']} ({schedule['timezone']})"
    elif trigger["kind"] == "webhook":
        words = f"A webhook with {'a ' + SIGNING[mode] if (mode := trigger['signingMode']) in SIGNING else 'no proof'}"
    return (f"{trigger['label']}: " if trigger["label"] else "") + words + ("" if trigger["enabled"] else ", off")


def print_next_times(out: Printer, schedule: Json) -> None:
    for time in schedule["nextTimes"]:
        local = datetime.fromisoformat(time).astimezone(ZoneInfo(schedule["timezone"]))
        out.say(local.strftime("%a %Y-%m-%d %H:%M %Z"), lead="     ")


def print_firings(out: Printer, firings: Sequence[Json]) -> None:
    columns: Columns = {
        "ID": lambda firing: firing["id"][:8],
        "WHEN": lambda firing: moment(firing["scheduledFor"] or firing["triggeredAt"]),
        "BY": lambda firing: firing["source"],
        "RESULT": result_of,
    }
    out.table(columns, firings, empty="It has not fired yet.")
