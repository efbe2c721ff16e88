"""The way into the web app."""

from typing import Annotated

from typer import Option

from headcount.cli.browser import open_in_browser
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.session import Session

app = Commands()


@app.add("open")
def open_app(
    cli: Session, only_print: Annotated[bool, Option("--print", help="Print the link, and open nothing.")] = False
) -> Json:
    """Open the web app, with a link that signs one browser in."""
    link = cli.api.post("/auth/sign-in-links")
    # Anything else, once joined to the address, could name another host.
    if not link["path"].startswith("/"):
        raise Failure(f"{cli.api.connection.url} did not answer with a path of its own.")
    url = cli.api.connection.url + link["path"]
    cli.out.raw(url + "\n")
    if not (only_print or cli.options.as_json or open_in_browser(url)):
        cli.out.note("No browser was found here. Open the link in yours: it works once, within ten minutes.")
    return {"url": url, "expiresAt": link["expiresAt"]}
