"""Usage: python -m headcount.cli.demo HOME [WHEN THE SERVER MOVED TO ANOTHER ADDRESS]"""

import sys
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from headcount.cli.demo.story import tell
from headcount.cli.failure import Failure, Unreachable
from headcount.cli.output.text import harmless
from headcount.cli.session import Session, SharedOptions

if __name__ == "__main__":
    home, *moved = sys.argv[1:]
    try:
        # A server that has gone has said why, or was killed. The next start takes the story up again.
        with suppress(Unreachable, BrokenPipeError), closing(Session(SharedOptions(home=Path(home)))) as cli:
            tell(cli, datetime.fromisoformat(moved[0]) if moved else None)
    except Failure as failure:
        sys.exit(harmless(f"The demo cannot go on, but the server is running. {failure}"))
