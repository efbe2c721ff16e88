"""What a backup has, and above all what it has not."""

from rich.filesize import decimal

from headcount.cli.client.api import Json
from headcount.cli.output.printer import Printer
from headcount.cli.output.words import counted, moment

REASONS = {"manual": "on request", "daily": "daily", "migration": "before a migration"}

_TOTALS = {"agents": "agent", "issues": "issue", "comments": "comment", "runs": "run", "cost_events": "charge"}


def print_contents(out: Printer, backup: Json, contents: Json) -> None:
    rows, companies = contents["rows"], contents["rows"]["companies"]
    totals = [f"{companies:,} {'company' if companies == 1 else 'companies'}"]
    totals += [counted(rows[table], noun) for table, noun in _TOTALS.items()]
    files = {"attachments": "attachment", "runLogs": "run log", "otherFiles": "working file"}
    in_bucket = contents["attachmentsInBucket"]
    out.facts(
        {
            "Made": f"{moment(backup['createdAt'])}, by Headcount {backup['version']}",
            "Size": decimal(backup["byteSize"]),
            "Database": f"{', '.join(totals)}; {counted(sum(rows.values()), 'row')} in all",
            "Files": ", ".join(counted(contents[field], noun) for field, noun in files.items()),
            "Not in it": "the owner's token, worktrees, and folders and repositories outside the home",
            "In a bucket": f"{counted(in_bucket, 'attachment')}, which only --with-bucket copies"
            if in_bucket
            else None,
        }
    )
    if count := contents["problemCount"]:
        out.note(f"Warning: {counted(count, 'file')} could not be copied whole.")
        for problem in contents["problems"]:
            out.note(f"  {problem}")


def master_key_in_words(backup: Json) -> str:
    """For one that has just been made."""
    place = backup["masterKey"]["file"] or "HEADCOUNT_MASTER_KEY"
    if backup["includesMasterKey"]:
        return "The master key is in this backup, so whoever has the file can read every secret. Guard it."
    if not backup["masterKeyIds"]:
        return f"There are no secrets yet, so this backup needs no master key. That is kept in {place}."
    return (
        f"The master key is not in this backup, and its secrets cannot be read without it. The key is in {place}. "
        "Keep a copy of it somewhere else, or add --with-master-key."
    )
