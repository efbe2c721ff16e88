"""Turns the reservation of a model call into a ledger entry."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.domain.budgets import call_store, ledger_store
from headcount.domain.budgets.call_store import Reservation
from headcount.domain.budgets.charge import charge, correct
from headcount.domain.budgets.model import Correction, CostReport
from headcount.domain.budgets.prices import tariff
from headcount.runtimes.pricing import Counts, Tier


@dataclass(frozen=True)
class Served:
    """What the provider said that a call used. With no counts and no doubt, it served nothing."""

    counts: Counts = field(default_factory=Counter)
    model: str | None = None
    tier: Tier = field(default_factory=dict)
    # Why these figures may not be all, as the start of a sentence.
    doubt: str | None = None


def room_made(company_id: UUID) -> tuple[str, UUID]:
    """The topic on which the end of a company's call is announced."""
    return "model calls", company_id


async def settle(tx: Tx, call_id: UUID, run_id: UUID, served: Served) -> None:
    """Safe to repeat."""
    if reservation := await call_store.take(tx, call_id):
        await _enter(tx, reservation, served)
    elif not served.doubt:
        await _replace_estimate(tx, call_id, run_id, served)


async def settle_abandoned(tx: Tx, call_id: UUID) -> None:
    if reservation := await call_store.take(tx, call_id):
        await _enter(tx, reservation, Served(doubt="The server stopped while this call was in flight"))


async def _enter(tx: Tx, call: Reservation, served: Served) -> None:
    tx.notify(room_made(tx.company_id))
    counts, model, note = served.counts.copy(), served.model or call.model, None
    if not (counts.total() or served.doubt):
        return
    knows_input = counts.total() > counts["output"]
    if served.doubt:
        counts["output"] = max(counts["output"], call.output_tokens)
        what = "its output is charged at its limit" if knows_input else "it is charged at its worst case"
        note = f"{served.doubt}, so {what}. Correct this entry from the provider's records."
    if served.doubt and not knows_input:
        counts["input"], micros = call.input_tokens, call.micros
    else:
        micros = (await tariff(tx, call.provider, model, call.model, tier=served.tier))(counts)
    report = CostReport(
        provider=call.provider,
        biller=call.biller,
        model=model,
        heartbeat_run_id=call.run_id,
        issue_id=call.issue_id,
        billing_type="metered_api",
        list_micros=micros or 0,
        cost_status="unpriced" if micros is None else "estimated" if served.doubt else "reported",
        note=note,
        input_tokens=counts["input"],
        cached_input_tokens=counts["cache_read"],
        cache_write_tokens=counts["cache_write"],
        output_tokens=counts["output"],
    )
    await charge(tx, report, _key(call.id), call.scopes)


async def _replace_estimate(tx: Tx, call_id: UUID, run_id: UUID, served: Served) -> None:
    """Another server took this one for dead and settled its call, which has now ended after all."""
    entry, counts = await ledger_store.of_call(tx, run_id, _key(call_id)), served.counts
    if entry is None or entry.note is None:
        return
    micros = (await tariff(tx, entry.provider, served.model or entry.model, entry.model, tier=served.tier))(counts)
    tokens = (counts[unit] for unit in ("input", "cache_read", "cache_write", "output"))
    # It is refused if it changes nothing.
    with suppress(Unprocessable):
        await correct(tx, entry.id, Correction("The provider's own figures arrived later.", micros, micros, *tokens))


def _key(call_id: UUID) -> str:
    return f"gateway:{call_id}"
