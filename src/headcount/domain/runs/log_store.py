"""The copy of a run's log that every server can read. Like the transcript, it has one author and takes no lock."""

from datetime import datetime
from io import BytesIO
from uuid import UUID

import msgspec

from headcount.base.database import Reader
from headcount.runtimes.contract import Output
from headcount.runtimes.run_log import LogPage, page_of

_PARTS_PER_PAGE = 1000


async def size(db: Reader, run_id: UUID) -> int:
    return int(await db.value("SELECT coalesce(max(end_offset), 0) FROM run_log_parts WHERE run_id = $1", run_id))


async def append(db: Reader, run_id: UUID, offset: int, data: bytes) -> int:
    """`data` is whole lines, from that offset of the file. Only what continues the copy is kept. Gives its new size."""
    stored = await size(db, run_id)
    if not offset <= stored < offset + len(data):
        return stored
    last = msgspec.json.decode(data[data.rfind(b"\n", 0, -1) + 1 :], type=Output)
    sql = """
        INSERT INTO run_log_parts (company_id, run_id, start_offset, end_offset, last_seq, content)
        SELECT company_id, id, $2, $3, $4, $5 FROM runs WHERE id = $1 ON CONFLICT DO NOTHING RETURNING end_offset"""
    ended: int | None = await db.value(sql, run_id, stored, offset + len(data), last.seq, data[stored - offset :])
    return ended or await size(db, run_id)


async def read(db: Reader, run_id: UUID, offset: int, limit_bytes: int) -> LogPage | None:
    """As `read_log` reads the file, though a page may end sooner."""
    if not (end := await size(db, run_id)):
        return None
    sql = f"""
        SELECT start_offset, content FROM run_log_parts
        WHERE run_id = $1 AND end_offset > $2 AND start_offset <= greatest(
            $2 + $3, (SELECT min(end_offset) FROM run_log_parts WHERE run_id = $1 AND end_offset > $2))
        ORDER BY end_offset LIMIT {_PARTS_PER_PAGE}"""
    if not (parts := await db.rows(sql, run_id, offset, limit_bytes)):
        return LogPage("", None, end)
    start = parts[0]["start_offset"]
    page = page_of(BytesIO(b"".join(part["content"] for part in parts)), offset - start, limit_bytes)
    reached = start + page.end_offset
    return LogPage(page.content, reached if reached < end else None, reached)


async def lines(db: Reader, run_id: UUID, first_seq: int, last_seq: int) -> list[Output]:
    """For following it live, so only as far as the newest few parts have them."""
    sql = "SELECT content, last_seq FROM run_log_parts WHERE run_id = $1 ORDER BY end_offset DESC LIMIT 8"
    parts = await db.column(f"SELECT content FROM ({sql}) newest WHERE last_seq >= $2", run_id, first_seq)
    found = msgspec.json.Decoder(Output).decode_lines(b"".join(reversed(parts)))
    return [line for line in found if first_seq <= line.seq <= last_seq]


async def remove_old(db: Reader, before: datetime) -> None:
    sql = """
        DELETE FROM run_log_parts WHERE run_id IN (
            SELECT run_id FROM run_log_parts JOIN runs ON id = run_id
            WHERE start_offset = 0 AND NOT live AND finished_at < $1 LIMIT 1000)
        RETURNING true"""
    while await db.value(sql, before):
        pass
