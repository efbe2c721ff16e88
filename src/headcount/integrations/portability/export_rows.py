"""A company's rows as an export sees them: cleaned, and with a slug for each id."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Reader
from headcount.base.http.shapes import JsonObject
from headcount.domain.gates.model import Checks, StoredChecks, StoredPolicy
from headcount.integrations.portability.coverage import EXPORTED
from headcount.integrations.portability.held import ENV, Held
from headcount.integrations.portability.package import BOARD, Inputs, Policy, Stage, Variable
from headcount.integrations.portability.scrubbing import Scrubber, seems_secret, why_unportable

Row = dict[str, Any]

_ORDERS = {"issues": "issue_number", "project_goals": "position", "skill_files": "path", "labels": "name_key"}
_ORDERS |= dict.fromkeys(("agent_skills", "issue_blockers", "issue_labels", "workspaces"), "1") | {"skills": "slug"}
_COMMAND_LINE = {"command", "args"}
_ONLY = {
    "comments": "deleted_at IS NULL",
    "workspaces": "retired_at IS NULL",
    "budget_policies": "NOT is_removed",
    "agents": "standing <> 'pending_approval'",
    "document_revisions": """NOT EXISTS (SELECT FROM document_revisions later
        WHERE later.document_id = t.document_id AND later.revision_number > t.revision_number)""",
}


@dataclass
class Source:
    db: Reader
    scrubber: Scrubber
    # Of what is exported, and of nothing else.
    slugs: dict[UUID, str] = field(default_factory=dict)
    former_slugs: dict[UUID, str] = field(default_factory=dict)
    secret_names: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    async def rows(self, table: str) -> list[Row]:
        own = f"{'id' if table == 'companies' else 'company_id'} = $1 AND {_ONLY.get(table, 'true')}"
        columns = ", ".join(EXPORTED[table].split())
        sql = f"SELECT {columns} FROM {table} t WHERE {own} ORDER BY {_ORDERS.get(table, 'seq')}"
        return [self.scrubber.clean(dict(row)) for row in await self.db.rows(sql, self.db.company_id)]

    async def grouped(self, table: str, column: str) -> defaultdict[UUID, list[Row]]:
        groups = defaultdict(list)
        for row in await self.rows(table):
            groups[row.pop(column)].append(row)
        return groups

    def slug(self, row_id: UUID | str | None) -> str | None:
        return self.slugs.get(UUID(str(row_id))) if row_id else None

    def all_slugs(self, ids: Iterable[UUID | str]) -> list[str]:
        return list(filter(None, map(self.slug, ids)))

    def portable(self, owner: str, settings: JsonObject) -> JsonObject:
        kept = {}
        for key, value in settings.items():
            is_path = key in ("cwd", "instructionsFilePath", "repo_url") and str(value).startswith("/")
            if why := why_unportable(f"{value}/" if is_path else value):
                self.left_out.append(f"{owner}: {key} is left out, as it {why}.")
            else:
                kept[key] = value
        if len(kept.keys() & _COMMAND_LINE) < len(settings.keys() & _COMMAND_LINE) and kept.keys() & _COMMAND_LINE:
            self.left_out.append(f"{owner}: the rest of its command line is left out too, or it would run differently.")
            return {key: value for key, value in kept.items() if key not in _COMMAND_LINE}
        return kept

    def inputs(self, owner: str, row: Row, values: JsonObject) -> Inputs:
        """`values` are the variables and credentials that it has, by the names of their inputs."""
        declared = msgspec.convert(notes_of(row).get("inputs", {}), dict[str, Variable])
        found = {
            name: each for name, each in declared.items() if each.requirement == "optional" and each.default is None
        }
        for target, value in values.items():
            said = declared.get(target, Variable(requirement="required"))
            found[target] = variable = Variable(requirement=said.requirement, description=said.description)
            if isinstance(value, dict):
                key = self.secret_names.get(value["secretId"])
                variable.kind, variable.key = "secret", key if key != target.removeprefix(ENV) else None
            elif seems_secret(target, value) or not target.startswith(ENV):
                variable.kind = "secret"
            # Only an owner of the server could have set it, and nobody else is ever shown it.
            elif self.db.actor.is_instance_owner and not (why_unportable(value) or value.startswith("/")):
                variable.default = value
            if isinstance(value, str) and variable.default is None:
                self.left_out.append(f"{owner}: the value of {target} is left out, and an import asks for it.")
        found = dict(sorted((found | held_of(row).inputs).items()))
        env = {name.removeprefix(ENV): each for name, each in found.items() if name.startswith(ENV)}
        return Inputs(env=env, adapter={name: each for name, each in found.items() if not name.startswith(ENV)})

    def policy(self, owner: str, stored: StoredPolicy | None) -> Policy | None:
        if stored is None:
            return None
        stages = []
        for stage in stored["stages"]:
            names = list(dict.fromkeys(self.slug(each["agentId"]) or BOARD for each in stage["participants"]))
            if (needed := min(stage["approvalsNeeded"], len(names) or 1)) < stage["approvalsNeeded"]:
                self.left_out.append(f"{owner}: people are left out, so a stage needs {needed} of its approvals.")
            stages.append(Stage(type=stage["type"], participants=names, approvals_needed=needed))
        return Policy(stages=stages, comment_required=stored["commentRequired"])

    def checks(self, owner: str, row: Row) -> Checks:
        stored: StoredChecks = msgspec.to_builtins(held_of(row).checks) or row["checks"]
        kept = [each for each in stored if self.portable(owner, {f"the check {each['name']}": each["command"]})]
        return msgspec.convert(kept, Checks)


def notes_of(row: Row) -> JsonObject:
    return row["package_notes"] or {}


def held_of(row: Row) -> Held:
    return msgspec.convert(row["awaits_set_up"] or {}, Held)


def copied(row: Row, names: str) -> JsonObject:
    """With what its package said of its licence and its authors."""
    credit: JsonObject = notes_of(row).get("credit", {})
    return credit | {name: row[name] for name in names.split()}
