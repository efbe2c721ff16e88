from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.inputs import argument, option
from headcount.cli.output.words import Styled, spoken
from headcount.cli.session import Session

app = Commands()

Kind = Annotated[Literal["issue", "comment", "document"] | None, option("KIND", "issue, comment or document.")]


@app.add("search")
def search(
    cli: Session,
    words: Annotated[list[str], argument("WORDS...", "Each may be the start of a word.")],
    kind: Kind = None,
    limit: inputs.Limit = 20,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """Find words in issues, comments and documents."""
    hits = cli.page(f"{cli.names.company_path}/search", min(limit, 100), offset, q=" ".join(words), kind=kind)
    for hit in hits:
        issue = hit["issue"]
        cli.out.title(f"{issue['identifier']}  {issue['title']} ({spoken(issue['status'])})")
        where = {"issue": "", "comment": "comment: ", "document": f"document {hit['documentKey']}: "}[hit["kind"]]
        if where or hit["snippet"]:
            cli.out.say(hit["snippet"], lead=Styled(f"  {where}", "dim"))
    if not hits:
        cli.out.say("Nothing matches.")
    return hits
