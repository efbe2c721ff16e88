"""The ledger as a CSV file."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from asyncpg import Record

from headcount.base.database import Reader
from headcount.base.http.transfer import Download
from headcount.base.spreadsheet import Cell, csv_download
from headcount.domain.budgets import export_store
from headcount.domain.budgets.model import TOKEN_FIELDS
from headcount.domain.budgets.report_model import ExportFilter

_AS_STORED = (
    *("cost_status", "kind", "agent", "requester", "issue", "issue_title", "project", "goal", "billing_code"),
    *("provider", "biller", "billing_type", "model", *TOKEN_FIELDS, "note"),
    *("id", "corrects_id", "run_id", "agent_id"),
)
_HEADING = ("occurred_at", "cost_usd", "billed_usd", "list_usd", *_AS_STORED)


async def as_csv(db: Reader, wanted: ExportFilter) -> Download:
    """The ledger as it stands now: what is entered during the download is left out."""
    batches = export_store.batches(db, wanted, await export_store.newest_seq(db, wanted))
    return csv_download(f"costs-{db.day}.csv", _HEADING, (map(_cells, batch) async for batch in batches))


def _cells(entry: Record) -> Iterator[Cell]:
    yield datetime.fromisoformat(entry["occurred_at"])
    cost = None if entry["cost_status"] == "unpriced" else entry["cost_micros"]
    for micros in (cost, entry["billed_micros"], entry["list_micros"]):
        yield None if micros is None else Decimal(micros).scaleb(-6)
    yield from (entry[column] for column in _AS_STORED)
