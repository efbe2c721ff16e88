"""One import while it is under way: what each slug has become, and what to tell the person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import ApiError
from headcount.base.http.decoding import cause_of
from headcount.base.http.shapes import JsonObject
from headcount.base.names import url_key
from headcount.domain.files.blobs import Blob
from headcount.domain.gates.model import ExecutionPolicy, Participant, Stage
from headcount.integrations.portability import store
from headcount.integrations.portability.held import Awaiting, Held, is_asked_for
from headcount.integrations.portability.model import Collision, Imported
from headcount.integrations.portability.package import BOARD, Credited, Policy, Variable, credit_of
from headcount.integrations.portability.store import Existing
from headcount.integrations.portability.whole_package import Package


@dataclass
class Progress:
    tx: Tx
    package: Package
    strategy: Collision
    existing: Mapping[str, Mapping[str, Existing]]
    # The stored bytes of each attachment, by task and position.
    blobs: Mapping[tuple[str, int], Blob]
    is_new_company: bool
    outcomes: dict[str, dict[str, Imported]] = field(default_factory=lambda: defaultdict(dict))
    counts: Counter[str] = field(default_factory=Counter)
    awaiting: list[Awaiting] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._by_name = {
            (kind, url_key(each.name)): each
            for kind, all_of in self.existing.items()
            for each in reversed(list(all_of.values()))
        }
        self._matched: set[UUID] = set()

    def id_of(self, kind: str, slug: str | None) -> UUID | None:
        """None for one that was not selected."""
        found = self.outcomes[kind].get(slug or "") or self.existing.get(kind, {}).get(slug or "")
        return found.id if found else None

    def ids_of(self, kind: str, slugs: Iterable[str]) -> list[UUID]:
        return list(dict.fromkeys(filter(None, (self.id_of(kind, slug) for slug in slugs))))

    def was_written(self, kind: str, slug: str) -> bool:
        return slug in self.outcomes[kind] and self.outcomes[kind][slug].action != "skipped"

    def collision(self, kind: str, slug: str, name: str) -> Existing | None:
        """Each thing that is there stands for at most one of the package's."""
        options = (self.existing.get(kind, {}).get(slug), self._by_name.get((kind, url_key(name))))
        if found := next((each for each in options if each and each.id not in self._matched), None):
            self._matched.add(found.id)
        return found

    def to_write(self, kind: str, things: Mapping[str, Credited]) -> Iterator[tuple[str, Existing | None]]:
        """Each slug that is not skipped, with what it replaces."""
        for slug, thing in things.items():
            there = self.collision(kind, slug, getattr(thing, "name"))  # noqa: B009
            if there and self.strategy == "skip":
                self.settle(kind, slug, there.id, there.name, "skipped", "The company has it already.")
            elif there and (kind, slug) in self.package.unchanged:
                self.settle(kind, slug, there.id, there.name, "skipped", "It is unchanged.")
            else:
                yield slug, there if self.strategy == "replace" else None

    def settle(
        self,
        kind: str,
        slug: str,
        row_id: UUID,
        name: str,
        action: Literal["created", "updated", "skipped"],
        reason: str | None = None,
    ) -> None:
        self.outcomes[kind][slug] = Imported(slug, row_id, action, name, reason, slug)
        if action == "created":
            self.counts[f"{kind}s"] += 1

    async def written(
        self, kind: str, slug: str, row_id: UUID, name: str, *, replaces: object, held: Held, **notes: object
    ) -> None:
        thing = getattr(self.package, f"{kind}s")[slug]
        is_renamed = name != thing.name
        reason = f"The name {thing.name} is taken." if is_renamed else None
        self.settle(kind, slug, row_id, name, "updated" if replaces else "created", reason)
        notes |= {"credit": self.credit(thing)}
        is_slug_free = replaces or slug not in self.existing.get(kind, {})
        await store.note(self.tx, store.TABLES[kind], row_id, notes | ({"slug": slug} if is_slug_free else {}))
        if kind in ("agent", "routine") or held != Held():
            await store.hold(self.tx, kind, row_id, held)
            self.awaiting.append(Awaiting(kind, row_id, name, held))

    def credit(self, thing: Credited) -> JsonObject:
        """In another company, it takes its package's licence along."""
        whole = {} if self.is_new_company else credit_of(self.package.company)
        return {name: whole[name] for name in ("license", "authors") if name in whole} | credit_of(thing)

    @contextmanager
    def about(self, *at: str | int) -> Iterator[None]:
        """Gives a refusal or a warning the file and the line that it came from."""
        known = len(self.tx.warnings)
        try:
            yield
        except ApiError as error:
            if error.code == "invalid_package":
                raise
            path = error.details[0]["path"] if isinstance(error.details, list) else []
            path = ["adapter", "config", *path[1:]] if path[:1] == ["adapterConfig"] else path
            raise self.package.place(*at, *path).fault(cause_of(error)) from None
        self.warnings += [f"{self.package.place(*at).file}: {each}." for each in self.tx.warnings[known:]]
        del self.tx.warnings[known:]

    def policy(self, policy: Policy | None) -> ExecutionPolicy | None:
        if policy is None:
            return None
        stages = []
        for stage in policy.stages:
            agent_ids = [None if slug == BOARD else self.id_of("agent", slug) for slug in stage.participants]
            board = Participant("user", user_id=self.tx.actor.user_id)
            people = [Participant("agent", agent_id) if agent_id else board for agent_id in dict.fromkeys(agent_ids)]
            if (needed := min(stage.approvals_needed, len(people) or 1)) < stage.approvals_needed:
                self.tx.warnings.append(
                    f"a stage needed {stage.approvals_needed} approvals, and only {needed} can be given here"
                )
            stages.append(Stage(stage.type, people, needed))
        return ExecutionPolicy(stages, comment_required=policy.comment_required)


def still_needed(inputs: dict[str, Variable], values: Mapping[str, object]) -> dict[str, Variable]:
    """What is replaced keeps the values that it has, unless the package gives another."""
    return {
        target: variable
        for target, variable in inputs.items()
        if target not in values or not (is_asked_for(variable) or values[target] == variable.default)
    }
