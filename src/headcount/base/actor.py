"""Who is acting. Every transaction has one actor, and the activity log records it."""

from dataclasses import dataclass
from typing import Literal, get_args
from uuid import UUID

from headcount.base.errors import Forbidden

ActorType = Literal["user", "agent", "plugin", "system"]

OWNER_ID = "local-board"

# A person's role in one company, from the least to the most.
CompanyRole = Literal["viewer", "member", "admin", "owner"]


@dataclass(frozen=True, slots=True)
class Actor:
    user_id: str | None = None
    agent_id: UUID | None = None
    # An agent's company. People are not tied to one.
    company_id: UUID | None = None
    # The live run that an agent acts from, and the issue that run was started for.
    run_id: UUID | None = None
    run_issue_id: UUID | None = None
    # Its run is a follow-up that may report and move its issue, and do no work.
    status_only: bool = False
    # An ended run that a key's holder still names. It gives no authority, and only places a late cost.
    ended_run_id: UUID | None = None
    # The agent's long-lived key, if that is what it came with, and when that was last noted as used.
    key_id: UUID | None = None
    key_used_at: str | None = None
    # Its run was opened by a key's checkout, and has no process here.
    run_is_external: bool = False
    # It named no run, and acts as the one that its key has open. Other processes may share that key.
    run_is_implied: bool = False
    # A person's, in the company that the request is about.
    role: CompanyRole | None = None
    # Owns the server, and so every company on it.
    is_instance_owner: bool = False
    # A person's key, if that is what they came with. The owner's token is none.
    board_key_id: UUID | None = None
    # The only projects that an agent may see and work in. None for all.
    project_ids: tuple[UUID, ...] | None = None
    # A plugin's name. It has no role, and its capabilities say what it may do.
    plugin: str | None = None
    # The run that the plugin is reacting to, and whether what it is reacting to was another plugin's doing.
    plugin_cause: UUID | None = None
    answers_plugin: bool = False
    # That of a person or an agent who came with a token.
    name: str | None = None

    @property
    def type(self) -> ActorType:
        if self.plugin:
            return "plugin"
        return "agent" if self.agent_id else "user" if self.user_id else "system"

    @property
    def id(self) -> str:
        if self.plugin:
            return f"plugin:{self.plugin}"
        return str(self.agent_id or self.user_id or "system")

    def has_role(self, least: CompanyRole) -> bool:
        roles = get_args(CompanyRole)
        return self.is_instance_owner or (self.role is not None and roles.index(self.role) >= roles.index(least))

    def require_instance_owner(self, to: str) -> None:
        """For what executes on the server's machine, or reads its files. `to` reads like "set a command"."""
        if not (self.is_instance_owner or self.type == "system"):
            raise Forbidden(f"Only an owner of this server can {to}.", code="instance_owner_required")

    def may_see_private(self, agent_id: UUID) -> bool:
        """An agent's config and its runs' output are for the board and that agent only."""
        return self.agent_id in (None, agent_id)


SYSTEM = Actor()
