"""Which values must not be stored or shown, and taking them out of text and bytes."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.settings import Settings
from headcount.domain.secrets import vault
from headcount.domain.secrets import version_store as versions
from headcount.runtimes.supervisor.masking import ByteMasker, Masker


async def hidden_values(db: Reader, settings: Settings) -> tuple[str, ...]:
    """Every version of this company's secrets and of the instance's, in one query."""
    return await hidden_values_of(db, settings, db.company_id)


async def hidden_values_of(db: Reader, settings: Settings, company_id: UUID | None) -> tuple[str, ...]:
    return tuple(filter(None, vault.unseal_all(settings, await versions.visible_to(db, company_id))))


def mask_text(text: str, hidden: Iterable[str]) -> str:
    return Masker(hidden).feed(text, last=True)


async def mask_stream(chunks: AsyncIterable[bytes], hidden: Iterable[str]) -> AsyncIterator[bytes]:
    """Finds a value however the chunks divide it. Every other byte passes unchanged, so the length may differ."""
    masker = ByteMasker(hidden)
    async for chunk in chunks:
        if shown := masker.feed(chunk):
            yield shown
    if rest := masker.feed(b"", last=True):
        yield rest
