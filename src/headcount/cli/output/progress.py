from typing import Literal

from headcount.base.money import format_dollars
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

_PAGE = 1000


def progress_columns(cli: Session, kind: Literal["goals", "projects"], count: int, offset: int = 0) -> Columns:
    """Issues done and cost, for `count` rows from `offset`."""
    tallies = {
        tally["id"]: tally
        for start in range(offset, offset + count, _PAGE)
        for tally in cli.api.get(f"{cli.names.company_path}/progress", limit=_PAGE, offset=start)[kind]
    }
    return {
        "DONE": lambda row: (tally := tallies.get(row["id"])) and f"{tally['doneCount']} of {tally['issueCount']}",
        "COST": lambda row: (tally := tallies.get(row["id"])) and format_dollars(tally["costMicros"]),
    }
