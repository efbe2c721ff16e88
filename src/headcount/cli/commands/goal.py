from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.inputs import argument, choice, given, long_text, option, reference
from headcount.cli.output.printer import Columns
from headcount.cli.output.progress import progress_columns
from headcount.cli.output.trees import forest
from headcount.cli.output.words import created, state
from headcount.cli.session import Session

app = Commands("goal", "Set the goals that work serves.")

GoalName = Annotated[str, argument("GOAL", "A title, or the start of one.")]

_LEVEL_BELOW = {"company": "team", "team": "agent", "agent": "task", "task": "task"}


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    description: inputs.Description = None
    description_file: inputs.DescriptionFile = None
    parent: Annotated[str | None, option("GOAL", "The goal that it serves, or none.")] = None
    owner: Annotated[str | None, option("AGENT", "Who answers for it, or none.")] = None
    level: Annotated[str | None, option("LEVEL", "company, team, agent or task.", "--level")] = None
    status: Annotated[str | None, option("STATUS", "planned, active, achieved or cancelled.", "--status")] = None

    def body(self, cli: Session) -> Json:
        return given(
            description=long_text(self.description, self.description_file),
            parentId=reference(cli, "goal", self.parent),
            ownerAgentId=reference(cli, "agent", self.owner),
            level=choice(self.level),
            status=choice(self.status),
        )


@app.add("list")
def list_goals(cli: Session) -> list[Json]:
    """Draw the tree of goals, each with the issues and cost of all below it."""
    goals = cli.names.all("goal")
    below: dict[str | None, list[Json]] = defaultdict(list)
    for goal in goals:
        below[goal["parentId"]].append(goal)
    columns: Columns = {
        "GOAL": lambda goal: goal["branch"] + goal["title"],
        "LEVEL": lambda goal: goal["level"],
        "STATUS": lambda goal: state(goal["status"]),
        "OWNER": lambda goal: cli.names.name("agent", goal["ownerAgentId"]),
        **progress_columns(cli, "goals", len(goals)),
    }
    empty = 'No goals. Set one with: headcount goal create "What the company is for"'
    cli.out.table(columns, forest(below[None], lambda goal: below[goal["id"]]), empty=empty)
    return goals


app.add("tree")(list_goals)


@app.add("create", options=GoalOptions)
def create(
    cli: Session,
    title: Annotated[str, argument("TITLE", "What is to be achieved.")],
    options: GoalOptions,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Set a goal.

    It is active. With no parent it is the company's; otherwise it is one level below its parent.
    """
    body = given(title=title, status="active", idempotencyKey=idempotency_key) | options.body(cli)
    parent_id = body.get("parentId")
    body.setdefault("level", _LEVEL_BELOW[cli.names.find("goal", parent_id)["level"]] if parent_id else "company")
    goal: Json = cli.api.post(f"{cli.names.company_path}/goals", body)
    cli.out.say(f'{created(goal)} the {goal["level"]} goal "{goal["title"]}".')
    return goal


@app.add("show")
def show(cli: Session, name: GoalName) -> Json:
    """Show a goal and those that it serves."""
    goal: Json = cli.api.get(cli.names.path("goal", name), includeAncestors=True)
    cli.out.title(goal["title"])
    cli.out.facts(
        {
            "Level": goal["level"],
            "Status": state(goal["status"]),
            "Owner": cli.names.name("agent", goal["ownerAgentId"]),
            "Serves": "\n".join(above["title"] for above in goal["ancestors"]),
        }
    )
    cli.out.paragraph(goal["description"])
    return goal


@app.add("update", options=GoalOptions)
def update(
    cli: Session,
    name: GoalName,
    options: GoalOptions,
    title: Annotated[str | None, option("TEXT", "A new title.")] = None,
) -> Json:
    """Change a goal."""
    goal: Json = cli.api.patch(cli.names.path("goal", name), given(title=title) | options.body(cli))
    cli.out.say(f'Updated the goal "{goal["title"]}".')
    return goal


@app.add("delete")
def delete(cli: Session, name: GoalName, yes: inputs.Yes = False) -> Json:
    """Delete a goal that nothing refers to."""
    goal = cli.names.find("goal", name)
    cli.confirm(f'Delete the goal "{goal["title"]}"?', yes=yes)
    cli.api.delete(f"/goals/{goal['id']}")
    cli.out.say(f'Deleted the goal "{goal["title"]}".')
    return goal
