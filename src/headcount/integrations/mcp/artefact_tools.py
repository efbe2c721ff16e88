"""What work leaves behind: documents and work products, and finding them again."""

from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from headcount.base.http.routing import Who
from headcount.base.http.shapes import JsonObject
from headcount.domain.issues.deliverables import ProductType
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.task_tools import OnTask, RetryKey
from headcount.integrations.mcp.tool import InCompany, Step, Toolbox, about, given, only

tool = Toolbox()

DOCUMENT_PAGE_CHARS = 40_000


class Words(InCompany):
    query: str
    limit: Annotated[int, Meta(ge=1, le=100)] = 10


@tool(Who.CALLER, "reads")
async def search(caller: Caller, arguments: Words) -> list[JsonObject]:
    """Find words in the company's tasks, comments and documents, open or closed. The best match comes first."""
    return [
        {
            "task": hit["issue"]["identifier"],
            **only(hit["issue"], "title", "status"),
            "document": hit["documentKey"],
            "snippet": hit["snippet"],
        }
        for hit in await caller.api.get(f"{await caller.company()}/search", q=arguments.query, limit=arguments.limit)
    ]


class OnDocument(OnTask):
    key: Annotated[Step, about("Such as plan.")]

    @property
    def path(self) -> str:
        return f"/issues/{self.task}/documents/{self.key}"


class DocumentRange(OnDocument):
    offset: Annotated[int, Meta(ge=0)] = 0


@tool(Who.CALLER, "reads")
async def read_document(caller: Caller, arguments: DocumentRange) -> JsonObject:
    """A document of a task. A long one comes in parts."""
    document = await caller.api.get(arguments.path)
    end = arguments.offset + DOCUMENT_PAGE_CHARS
    return {
        "title": document["title"],
        "revision": document["latestRevisionId"],
        "body": document["body"][arguments.offset : end],
        "moreAtOffset": end if end < len(document["body"]) else None,
    }


class DocumentText(OnDocument):
    body: Annotated[str, about("The whole text, in Markdown.")]
    title: str | None = None
    revision: Annotated[str | None, about("To revise it: the revision that you read.")] = None
    change_summary: str | None = None


@tool(Who.CALLER, "adds")
async def write_document(caller: Caller, arguments: DocumentText) -> JsonObject:
    """Save a plan, a report or other long text on a task. Earlier revisions are kept."""
    title = arguments.title
    if title is None and arguments.revision:
        # The API clears a title that is left out.
        title = (await caller.api.get(arguments.path))["title"]
    body = given(
        body=arguments.body, title=title, baseRevisionId=arguments.revision, changeSummary=arguments.change_summary
    )
    return {"revision": (await caller.api.call("PUT", arguments.path, body))["latestRevisionId"]}


class NewWorkProduct(OnTask):
    type: ProductType
    title: str
    url: str | None = None
    summary: str | None = None
    idempotency_key: RetryKey = None


@tool(Who.CALLER, "adds")
async def add_work_product(caller: Caller, arguments: NewWorkProduct) -> JsonObject:
    """Record a result that lives elsewhere, such as a pull request or a preview."""
    body = given(
        type=arguments.type,
        provider=_provider_of(arguments.url or ""),
        title=arguments.title,
        url=arguments.url,
        summary=arguments.summary,
        idempotencyKey=arguments.idempotency_key,
    )
    product = await caller.api.post(f"/issues/{arguments.task}/work-products", body)
    return only(product, "title", "status", "deduplicated")


def _provider_of(url: str) -> str:
    try:
        host = urlsplit(url).hostname
    except ValueError:  # the API says what is wrong with it
        host = None
    return "github" if host == "github.com" else host or "custom"
