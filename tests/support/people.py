"""People other than the owner."""

from dataclasses import dataclass
from itertools import count

from tests.support.api import Api

PASSWORD = "correct horse battery"

_numbers = count()


@dataclass
class Person:
    id: str
    email: str
    # With a key of theirs.
    api: Api
    # With the cookie of their first session.
    browser: Api


def page_of(board, headers=None):
    """The app in a browser that is not signed in."""
    origin = str(board.http.base_url).rstrip("/")
    return board.with_token(None, {"Origin": origin, "X-Headcount-App": "1"} | (headers or {}))


async def enter(board, path, *, expect=200, headers=None, **body):
    """Posts one of the forms that sign a browser in. Gives the reply, and that browser."""
    response = await page_of(board, headers).send("POST", path, body)
    # All of a test's callers share one client.
    board.http.cookies.clear()
    assert response.status_code == expect, response.text
    return response, page_of(board, {"Cookie": response.headers.get("set-cookie", "").partition(";")[0]})


async def invite(company, role="member", *, by=None, **fields):
    """The invitation's code."""
    made = await (by or company.board).post(f"{company.path}/invitations", name="Guest", role=role, **fields)
    return made["link"]["path"].partition("#")[2]


async def join(company, role="member", name=None):
    email = f"{role}{next(_numbers)}@example.com"
    form = {"code": await invite(company, role), "email": email, "password": PASSWORD, "name": name or role.title()}
    response, browser = await enter(company.board, "/auth/invitation/accept", **form)
    key = await browser.post("/account/keys", name="Tests")
    return Person(response.json()["id"], email, company.board.with_token(key["token"]), browser)
