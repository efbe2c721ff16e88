"""People other than the owner."""

from dataclasses import dataclass
from itertools import count

from tests.support.api import Api
from tests.support.browser import screenshot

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


async def invite_in_browser(owner_page, guest_page, role="Admin", name="Grace Hopper", prefix="ACM"):
    """The owner invites a person, who joins in `guest_page`, which must not be signed in. Gives their email."""
    await owner_page.goto(f"/{prefix}/people")
    await owner_page.get_by_role("button", name="Invite").click()
    dialog = owner_page.get_by_role("dialog")
    await dialog.get_by_label("Name").fill(name)
    await dialog.get_by_label("Role").select_option(label=role)
    await dialog.get_by_role("button", name="Make link").click()
    link = await dialog.locator("code").inner_text()
    await dialog.get_by_role("button", name="Done").click()

    email = f"{name.split()[0].lower()}@example.com"
    await guest_page.goto(link)
    await guest_page.get_by_label("Email").fill(email)
    await guest_page.get_by_label("Password").fill(PASSWORD)
    await screenshot(guest_page, "join")
    await guest_page.get_by_role("button", name="Join", exact=True).click()
    await guest_page.wait_for_url(f"**/{prefix}")
    return email
