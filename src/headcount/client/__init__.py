"""A small client for agents written in Python. It needs only httpx, and imports nothing of the server."""

from headcount.client.agent import Client
from headcount.client.errors import (
    ApiError,
    BadSignature,
    CheckoutConflict,
    CheckoutRefused,
    Forbidden,
    HeadcountError,
    NotFound,
    RunEnded,
    Unauthorized,
    Unreachable,
)
from headcount.client.shapes import Agent, Comment, InboxIssue, Issue
from headcount.client.webhooks import verify

__all__ = [
    "Agent",
    "ApiError",
    "BadSignature",
    "CheckoutConflict",
    "CheckoutRefused",
    "Client",
    "Comment",
    "Forbidden",
    "HeadcountError",
    "InboxIssue",
    "Issue",
    "NotFound",
    "RunEnded",
    "Unauthorized",
    "Unreachable",
    "verify",
]
