"""Agents, goals and issues each form a tree. This keeps them trees, and shallow enough to walk."""

from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Unprocessable

MAX_DEPTH = 50


@dataclass(frozen=True)
class Tree:
    table: str
    parent_column: str
    cycle_message: str

    def upward(self, start: str) -> str:
        """SQL for `(id, depth)` of the row whose id is the SQL expression `start` and of those above it."""
        return f"""
            WITH RECURSIVE line (id, depth) AS (
                SELECT {start}, 1 WHERE {start} IS NOT NULL
                UNION ALL
                SELECT node.{self.parent_column}, line.depth + 1
                FROM line JOIN {self.table} node ON node.id = line.id WHERE node.{self.parent_column} IS NOT NULL
            ) SELECT id, depth FROM line"""

    def downward(self, start: str) -> str:
        """SQL for `(id, depth)` of the row `start` and of everything below it."""
        return f"""
            WITH RECURSIVE subtree (id, depth) AS (
                SELECT {start}, 1
                UNION ALL
                SELECT node.id, subtree.depth + 1
                FROM subtree JOIN {self.table} node ON node.{self.parent_column} = subtree.id
            ) SELECT id, depth FROM subtree"""

    async def line_from(self, db: Reader, node_id: UUID) -> list[UUID]:
        """The node and those above it, nearest first."""
        return await db.column(self.upward("$1::uuid") + " ORDER BY depth", node_id)

    async def check_placement(self, db: Reader, node_id: UUID | None, parent_id: UUID) -> None:
        """Refuse to put a node (None for a new one) under `parent_id` if that makes a cycle or too deep a tree."""
        above = await self.line_from(db, parent_id)
        if node_id in above:
            raise Unprocessable(self.cycle_message, code="cycle")
        height = (
            await db.value(f"SELECT max(depth) FROM ({self.downward('$1::uuid')}) below", node_id) if node_id else 1
        )
        if len(above) + height > MAX_DEPTH:
            raise Unprocessable(f"A tree of {self.table} can be at most {MAX_DEPTH} levels deep.", code="too_deep")
