from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.inputs import AgentName, is_none, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import counted, moment
from headcount.cli.session import Session

app = Commands("sessions", "See and reset the conversations that an agent resumes.")


@app.add("list")
def list_sessions(cli: Session, agent: AgentName, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List an agent's sessions, the latest first."""
    sessions = cli.page(f"{cli.names.path('agent', agent)}/task-sessions", limit, offset)
    columns: Columns = {
        "ISSUE": lambda each: each["issueIdentifier"] or "none",
        "RUNS": lambda each: str(each["runCount"]),
        "INPUT TOKENS": lambda each: f"{each['inputTokens']:,}",
        "BEGAN": lambda each: moment(each["createdAt"]),
        "LAST USED": lambda each: moment(each["updatedAt"]),
    }
    cli.out.table(columns, sessions, empty="No sessions.")
    return sessions


@app.add("reset")
def reset(
    cli: Session,
    agent: AgentName,
    issue: Annotated[
        str | None, option("ISSUE", "Only this issue's, or with none that of no issue.", "--issue")
    ] = None,
) -> Json:
    """Have the next run start a new conversation, with a hand-over note."""
    task_key = "none" if issue and is_none(issue) else cli.names.id("issue", issue)
    done: Json = cli.api.post(f"{cli.names.path('agent', agent)}/runtime-state/reset-session", {"taskKey": task_key})
    count = done["clearedTaskSessions"]
    cli.out.say(f"Reset {counted(count, 'session')}." if count else "There was no session to reset.")
    return done
