"""The options by which every cost report is narrowed."""

from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.inputs import flag, given, instant, option
from headcount.cli.output.caveats import ALL_TIME
from headcount.cli.session import Session


@dataclass(frozen=True, kw_only=True)
class Filter:
    start: Annotated[
        str | None, option("TIME", "A date in UTC, or a span like 7d. By default, this month.", "--from", "--since")
    ] = None
    end: Annotated[str | None, option("TIME", "The last date or time to count.", "--to")] = None
    agent: inputs.OfAgent = None
    team: Annotated[str | None, option("AGENT", "Only this manager's and that of everyone below.")] = None
    project: Annotated[str | None, option("NAME", "Only this project's.")] = None
    goal: Annotated[str | None, option("TITLE", "Only this goal's and that of the goals below it.")] = None
    issue: inputs.OfIssue = None
    subtree: Annotated[str | None, option("ISSUE", "Only this issue's and that of all work done for it.")] = None
    run: inputs.OfRun = None
    billing_code: Annotated[str | None, option("CODE", "Only what counts against this code.")] = None
    requester: Annotated[str | None, option("AGENT", "Only work that this agent asked for.")] = None
    provider: Annotated[str | None, option("NAME", "Only this provider's.")] = None
    biller: Annotated[str | None, option("NAME", "Only what this biller charges.")] = None
    model: Annotated[str | None, option("NAME", "Only this model's.")] = None
    kind: Annotated[
        Literal["usage", "other", "correction"] | None, option("KIND", "usage, other or correction.", "--kind")
    ] = None
    status: Annotated[
        Literal["reported", "estimated", "unpriced", "simulated"] | None,
        option("STATUS", "reported, estimated, unpriced or simulated.", "--status"),
    ] = None
    failed: Annotated[bool, flag("--failed", "Only runs that failed or timed out.")] = False

    @property
    def period(self) -> Json:
        """One issue or run is followed through all time, unless a period is given."""
        stated = given(**{"from": instant(self.start), "to": instant(self.end, end_of_day=True)})
        return stated or (ALL_TIME if self.issue or self.subtree or self.run else {})

    def narrowing(self, cli: Session) -> Json:
        return given(
            runId=self.run and cli.names.run(self.run)["id"],
            issueId=cli.names.id("issue", self.issue),
            subtreeId=cli.names.id("issue", self.subtree),
            agentId=cli.names.id("agent", self.agent),
            teamId=cli.names.id("agent", self.team),
            requesterAgentId=cli.names.id("agent", self.requester),
            projectId=cli.names.id("project", self.project),
            goalId=cli.names.id("goal", self.goal),
            billingCode=self.billing_code,
            provider=self.provider,
            biller=self.biller,
            model=self.model,
            kind=self.kind,
            costStatus=self.status,
            failedRuns=self.failed or None,
        )

    def query(self, cli: Session) -> Json:
        return self.period | self.narrowing(cli)
