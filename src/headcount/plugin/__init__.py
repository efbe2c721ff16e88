"""What a plugin is written with. It needs only msgspec, and imports nothing of the server."""

from headcount.plugin.definition import Plugin
from headcount.plugin.errors import NotGranted, Refused, RetryLater
from headcount.plugin.host import Host
from headcount.plugin.run import Run
from headcount.plugin.shapes import Agent, Comment, Event, Issue, Project, ToolCall

__all__ = [
    "Agent",
    "Comment",
    "Event",
    "Host",
    "Issue",
    "NotGranted",
    "Plugin",
    "Project",
    "Refused",
    "RetryLater",
    "Run",
    "ToolCall",
]
