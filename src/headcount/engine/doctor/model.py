from typing import Literal

from headcount.base.http.shapes import Reply

Level = Literal["ok", "warn", "fail"]

NAMED = 10


class Finding(Reply):
    check: str
    level: Level
    # What holds, or what is wrong.
    message: str
    # The first few things that it is wrong with.
    examples: list[str] = []
    fix: str | None = None


class Diagnosis(Reply):
    # The worst of the findings.
    level: Level
    findings: list[Finding]


def finding(check: str, good: str, bad: str, fix: str, examples: list[str], level: Level = "fail") -> Finding:
    named = examples if len(examples) <= NAMED else [*examples[:NAMED], "and more"]
    return Finding(check, level, bad, named, fix) if examples else Finding(check, "ok", good)
