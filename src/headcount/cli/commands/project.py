from dataclasses import dataclass
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.variables import VariableOptions, describe_variables
from headcount.cli.inputs import NULL, argument, choice, given, is_none, long_text, option, reference
from headcount.cli.output.printer import Columns
from headcount.cli.output.progress import progress_columns
from headcount.cli.output.unattended import paused
from headcount.cli.output.words import Styled, created, state
from headcount.cli.output.workspaces import print_workspace
from headcount.cli.session import Session

app = Commands("project", "Group issues into projects.")

ProjectName = Annotated[str, argument("PROJECT", "A name, or the start of one.")]


@dataclass(frozen=True, kw_only=True)
class ProjectOptions(VariableOptions):
    description: inputs.Description = None
    description_file: inputs.DescriptionFile = None
    goals: Annotated[
        list[str] | None, option("GOAL", "A goal that it serves, or none; repeatable. Issues take the first.", "--goal")
    ] = None
    lead: Annotated[str | None, option("AGENT", "Who leads it, or none.")] = None
    status: Annotated[
        str | None, option("STATUS", "backlog, planned, in-progress, completed or cancelled.", "--status")
    ] = None
    target: Annotated[str | None, option("DATE", "When it is due, as 2031-03-14, or none.")] = None

    def body(self, cli: Session, stored: Json) -> Json:
        """`stored` is the project as it is, and is empty for a new one."""
        return given(
            description=long_text(self.description, self.description_file),
            goalIds=[cli.names.id("goal", goal) for goal in self.goals if not is_none(goal)] if self.goals else None,
            leadAgentId=reference(cli, "agent", self.lead),
            status=choice(self.status),
            targetDate=NULL if self.target is not None and is_none(self.target) else self.target,
            env=self.variables(cli, stored.get("env", {})) if self.changes_variables else None,
        )


@app.add("list")
def list_projects(cli: Session, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List the projects."""
    projects = cli.page(f"{cli.names.company_path}/projects", limit, offset)
    columns: Columns = {
        "PROJECT": lambda project: project["name"],
        "STATUS": _standing,
        "LEAD": lambda project: cli.names.name("agent", project["leadAgentId"]),
        **progress_columns(cli, "projects", len(projects), offset),
        "TARGET": lambda project: project["targetDate"],
        "GOAL": lambda project: "; ".join(goal["title"] for goal in project["goals"]),
    }
    cli.out.table(columns, projects, empty="No projects.")
    return projects


def _standing(project: Json) -> Styled:
    return state("paused", project["status"]) if project["pausedAt"] else state(project["status"])


@app.add("create", options=ProjectOptions)
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "A name that is taken gains a number.")],
    options: ProjectOptions,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Start a project."""
    body = given(name=name, idempotencyKey=idempotency_key) | options.body(cli, {})
    project: Json = cli.api.post(f"{cli.names.company_path}/projects", body)
    cli.out.say(f"{created(project)} the project {project['name']}.")
    return project


@app.add("show")
def show(cli: Session, name: ProjectName) -> Json:
    """Show a project."""
    project: Json = cli.api.get(cli.names.path("project", name))
    cli.out.title(project["name"])
    cli.out.facts(
        {
            "Status": _standing(project),
            "Lead": cli.names.name("agent", project["leadAgentId"]),
            "Target": project["targetDate"],
            "Variables": describe_variables(cli, project["env"]),
            "Serves": "\n".join(goal["title"] for goal in project["goals"]),
        }
    )
    if project["primaryWorkspace"]:
        cli.out.heading("Workspace")
        print_workspace(cli, project["primaryWorkspace"])
    cli.out.paragraph(project["description"])
    return project


@app.add("update", options=ProjectOptions)
def update(
    cli: Session,
    name: ProjectName,
    options: ProjectOptions,
    new_name: Annotated[str | None, option("NAME", "A new name.", "--name")] = None,
) -> Json:
    """Change a project."""
    stored = cli.names.find("project", name)
    project: Json = cli.api.patch(f"/projects/{stored['id']}", given(name=new_name) | options.body(cli, stored))
    cli.out.say(f"Updated the project {project['name']}.")
    return project


@app.add("pause")
def pause(cli: Session, name: ProjectName, now: inputs.Now = False) -> Json:
    """Start no more runs on a project's issues."""
    project: Json = cli.api.post(f"{cli.names.path('project', name)}/pause", {"mode": "stop" if now else "drain"})
    cli.out.say(paused(f"the project {project['name']}", now=now))
    return project


@app.add("resume")
def resume(cli: Session, name: ProjectName) -> Json:
    """Undo a pause."""
    project: Json = cli.api.post(f"{cli.names.path('project', name)}/resume")
    cli.out.say(f"Resumed the project {project['name']}.")
    return project


@app.add("delete")
def delete(cli: Session, name: ProjectName, yes: inputs.Yes = False) -> Json:
    """Delete a project that nothing refers to."""
    project = cli.names.find("project", name)
    cli.confirm(f"Delete the project {project['name']}?", yes=yes)
    cli.api.delete(f"/projects/{project['id']}")
    cli.out.say(f"Deleted the project {project['name']}.")
    return project
