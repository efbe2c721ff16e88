"""A migration from start to end. All that can be checked is checked before the slow reading begins."""

import tempfile
from base64 import b64encode
from pathlib import Path

import httpx

from headcount.base.errors import ApiError
from headcount.base.names import url_key
from headcount.cli.client.api import Json
from headcount.cli.client.matching import candidates, pick
from headcount.cli.failure import Failure, Refusal
from headcount.cli.migration.draft import Draft
from headcount.cli.migration.outcome import counts_of, outcome_of, print_outcome
from headcount.cli.migration.paperclip import Paperclip
from headcount.cli.migration.snapshot import take_snapshot
from headcount.cli.migration.translate import translate
from headcount.cli.session import Session
from headcount.domain.skills.files import File
from headcount.integrations.portability import writer
from headcount.integrations.portability.contents import require_room, to_zip

# Years of work take minutes to import.
_PATIENCE = httpx.Timeout(3600, connect=10)
_BY_HAND = "Nothing was copied. To correct it by hand, run this with --save DIR, and then: headcount import DIR"
_AGAIN = "For a second copy, give it another name with --name."


def copy(cli: Session, paperclip: Paperclip, name: str | None, *, dry_run: bool) -> Json:
    company = _choose(cli, paperclip)
    name = name or company["name"]
    _check_target(cli, name)
    draft, files = _read(cli, paperclip, company, name)
    body: Json = {"source": {"type": "zip", "data": b64encode(to_zip(draft.package.slug, files)).decode()}}
    if dry_run:
        cli.out.note("Trying the import")
        preview = cli.api.request("POST", "/companies/import/preview", body, timeout=_PATIENCE)
        if preview["errors"]:
            raise Failure("\n".join([*preview["errors"], _BY_HAND]))
        return _finish(cli, draft, preview["counts"], preview["warnings"], "This was a dry run: nothing was copied.")
    cli.out.note("Importing")
    body["idempotencyKey"] = f"{company['id']} {url_key(name)}"[:255]
    try:
        result = cli.api.request("POST", "/companies/import", body, timeout=_PATIENCE)
    except Refusal as refusal:
        raise Failure(f"{refusal}\n{_BY_HAND}") if refusal.status == 422 else refusal from None
    made = result["company"]
    if result.get("deduplicated"):
        raise Failure(f"{company['name']} was migrated before, and has the prefix {made['issuePrefix']} here. {_AGAIN}")
    spent = cli.api.get(f"/companies/{made['id']}/costs/summary", **{"from": "1970-01-01T00:00:00Z"})
    outcome = outcome_of(draft, result["counts"], spent["spendMicros"], result["warnings"])
    if made["issuePrefix"] != company["issuePrefix"]:
        outcome["notes"].insert(0, f"Its issues keep their numbers, under the prefix {made['issuePrefix']}.")
    print_outcome(cli.out, outcome, is_done=True)
    cli.out.say(f"{made['name']} is here, and Paperclip is as it was. Pause the company there.")
    if result["needsSetUp"]:
        cli.out.say(f"Nothing runs here until you run: headcount set-up -c {made['issuePrefix']}")
    return {"company": made, **outcome, "needsSetUp": result["needsSetUp"]}


def save(cli: Session, paperclip: Paperclip, name: str | None, folder: Path) -> Json:
    """A package that breaks off leaves no half of a folder."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Failure(f"{folder} is there already. Name a new or an empty folder.")
        folder.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.absolute().parent, prefix=".migrate-") as scratch:
            company = _choose(cli, paperclip)
            draft, files = _read(cli, paperclip, company, name or company["name"])
            for path, file in files.items():
                (target := Path(scratch, "package", path)).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.content)
                target.chmod(0o755 if file.executable else 0o644)
            Path(scratch, "package").replace(folder.absolute())
    except OSError as error:
        raise Failure(f"Cannot write {folder}: {error.strerror}.") from None
    return _finish(
        cli, draft, counts_of(draft.package), [], f"The package is saved. Import it with: headcount import {folder}"
    )


def _choose(cli: Session, paperclip: Paperclip) -> Json:
    paperclip.check()
    companies = paperclip.get("/companies")
    if not companies:
        raise Failure(f"The Paperclip at {paperclip.url} has no company that you may see.")
    if cli.options.company:
        return pick("company in Paperclip", cli.options.company, companies)
    if len(companies) > 1:
        raise Failure(f"Paperclip has {len(companies)} companies. Choose one with --company:\n{candidates(companies)}")
    return dict(companies[0])


def _check_target(cli: Session, name: str) -> None:
    # Someone who uses Paperclip may well have PAPERCLIP_API_URL set, which is also how a run finds us.
    if cli.api.get("/health").get("product") != "headcount":
        advice = "Unset PAPERCLIP_API_URL, or name Headcount with --home or --url."
        raise Failure(f"The company would go to {cli.api.connection.url}, which is not Headcount. {advice}")
    for company in cli.api.every("/companies"):
        if url_key(company["name"]) == url_key(name):
            raise Failure(f"Headcount has a company called {company['name']} already. {_AGAIN}")


def _read(cli: Session, paperclip: Paperclip, company: Json, name: str) -> tuple[Draft, dict[str, File]]:
    try:
        draft = translate(take_snapshot(paperclip, company, cli.out.note), name)
        files = writer.write(draft.package)
        require_room(len(files), sum(len(file.content) for file in files.values()))
    except ApiError as error:
        raise Failure(f"{company['name']} cannot be copied. {error.message}") from None
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise Failure(
            f"Paperclip's replies are not as those of version 2026.916.1 ({cause}). Nothing was copied."
        ) from None
    return draft, files


def _finish(cli: Session, draft: Draft, counts: dict[str, int], warnings: list[str], last_word: str) -> Json:
    outcome = outcome_of(draft, counts, sum(cost.cost_micros for cost in draft.package.costs), warnings)
    print_outcome(cli.out, outcome, is_done=False)
    cli.out.say(last_word)
    return {"company": None, **outcome, "needsSetUp": False}
