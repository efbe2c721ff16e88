from collections.abc import Mapping
from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.budgets.model import ModelPrice

_FIELDS = ModelPrice.__struct_fields__
_COLUMNS = ", ".join(_FIELDS)


async def find(db: Reader, provider: str, model: str) -> ModelPrice | None:
    """A provider answers under a dated name, which a price for the plain one covers too."""
    sql = rf"""
        SELECT {_COLUMNS} FROM model_prices WHERE company_id = $1 AND coalesce(provider = $2, true)
            AND model IN ($3, regexp_replace($3, '[-@](\d{{8}}|\d{{4}}-\d\d-\d\d)$', ''))
        ORDER BY model <> $3, provider IS NULL LIMIT 1"""
    return await db.load(ModelPrice, sql, db.company_id, provider, model)


async def list_all(db: Reader, page: Page) -> list[ModelPrice]:
    sql = f"SELECT {_COLUMNS} FROM model_prices WHERE company_id = $1 ORDER BY model, provider LIMIT $2 OFFSET $3"
    return await db.load_all(ModelPrice, sql, db.company_id, page.limit, page.offset)


async def count(db: Reader) -> int:
    return int(await db.value("SELECT count(*) FROM model_prices WHERE company_id = $1", db.company_id))


async def upsert(tx: Tx, values: Mapping[str, object]) -> ModelPrice:
    sql = f"""
        INSERT INTO model_prices (company_id, created_at, updated_at, {_COLUMNS})
        VALUES ($1, $2, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (company_id, model, provider) DO UPDATE SET
            (updated_at, input_micros, cache_read_micros, cache_write_micros, output_micros) = ($2, $6, $7, $8, $9)
        RETURNING {_COLUMNS}"""
    (price,) = await tx.load_all(ModelPrice, sql, tx.company_id, tx.now, uuid4(), *map(values.get, _FIELDS[1:]))
    return price


async def delete(tx: Tx, price_id: UUID) -> ModelPrice:
    sql = f"DELETE FROM model_prices WHERE company_id = $1 AND id = $2 RETURNING {_COLUMNS}"
    if price := await tx.load(ModelPrice, sql, tx.company_id, price_id):
        return price
    raise NotFound(f"There is no price {price_id}.")
