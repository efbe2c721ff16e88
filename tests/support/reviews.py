"""Execution policies, and reading how far a submission has got."""

from tests.support.company import Agent
from tests.support.waiting import until


def stage(*who, kind="review", **fields):
    named = [
        {"type": "agent", "agentId": x.id} if isinstance(x, Agent) else {"type": "user", "userId": x.id} for x in who
    ]
    return {"type": kind, "participants": named, **fields}


def policy(*stages, **fields):
    return {"stages": stages, **fields}


async def review_of(company, issue):
    return await company.board.get(f"/issues/{issue['id']}/review")


async def outcomes(company, issue):
    """Oldest first."""
    return [step["outcome"] for step in (await review_of(company, issue))["steps"]][::-1]


async def checked(company, issue):
    """Its review, once the checks are over."""

    async def over():
        review = await review_of(company, issue)
        return review if review["state"]["status"] != "checking" else None

    return await until(over, "the checks")


async def hand_in(run, issue, **change):
    handed = await run.update(issue, status="done", **change)
    await run.finish()
    return handed
