import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { usePersonName } from "@/api/people";
import { useAgentLookup, useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago, At } from "@/design/Time";
import { Differences } from "@/domain/Differences";
import { IssueLink } from "@/domain/IssueMarks";
import { counted } from "@/lib/format";
import { words } from "@/lib/words";
import { Result } from "./marks";
import type { Routine } from "./queries";

const PAGE = 25;
const BY = { schedule: "Schedule", manual: "Run by hand", api: "API", webhook: "Webhook" };

function Pager({ offset, shown, onChange }: { offset: number; shown: number; onChange: (offset: number) => void }) {
  return (
    <div className="mt-2 flex justify-end gap-2 empty:hidden">
      {offset > 0 && <Button onClick={() => onChange(offset - PAGE)}>Newer</Button>}
      {shown === PAGE && <Button onClick={() => onChange(offset + PAGE)}>Older</Button>}
    </div>
  );
}

export function Firings({ routineId }: { routineId: string }) {
  const [offset, setOffset] = useState(0);
  const [opened, setOpened] = useState<string>();
  const params = { path: { routineId }, query: { limit: PAGE, offset, includePayloads: false } };
  const firings = useLiveQuery(
    ["firings", routineId, offset],
    () => ok(api.GET("/api/routines/{routineId}/runs", { params })),
    { on: ["routine", "issue"], keepPrevious: true },
  );
  return (
    <Section title="Firings">
      <Loaded query={firings}>
        {(all) => (
          <>
            {!all.length && <p className="text-muted">{offset ? "There are no more." : "It has not fired yet."}</p>}
            <ul className="card divide-y empty:hidden">
              {all.map((firing) => (
                <li key={firing.id} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2">
                  <span className="w-20">
                    <Result firing={firing} />
                  </span>
                  <div className="flex min-w-0 flex-1 basis-48 wrap-anywhere">
                    {firing.failureReason ? (
                      <span className="text-muted">
                        {firing.slotCount > 1 && `${counted(firing.slotCount, "time")} in a row. `}
                        {firing.failureReason}
                      </span>
                    ) : firing.linkedIssue ? (
                      <IssueLink {...firing.linkedIssue} />
                    ) : (
                      <span className="text-muted">A deleted task</span>
                    )}
                  </div>
                  {(firing.source === "webhook" || firing.source === "api") && (
                    <Button onClick={() => setOpened(firing.id)}>Payload</Button>
                  )}
                  <span className="text-xs text-muted">
                    {BY[firing.source]} · <At time={firing.scheduledFor ?? firing.triggeredAt} />
                  </span>
                </li>
              ))}
            </ul>
            <Pager offset={offset} shown={all.length} onChange={setOffset} />
          </>
        )}
      </Loaded>
      {opened && <Payload routineRunId={opened} onClose={() => setOpened(undefined)} />}
    </Section>
  );
}

function Payload({ routineRunId, onClose }: { routineRunId: string; onClose: () => void }) {
  const params = { path: { routineRunId } };
  const read = () => ok(api.GET("/api/routine-runs/{routineRunId}", { params }));
  const firing = useLiveQuery(["firing", routineRunId], read, { on: [] });
  return (
    <Dialog title="Payload" wide onClose={onClose}>
      <Loaded query={firing}>
        {({ triggerPayload }) => (
          <pre className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">
            {JSON.stringify(triggerPayload ?? {}, null, 2)}
          </pre>
        )}
      </Loaded>
    </Dialog>
  );
}

export function Revisions({ routine }: { routine: Routine }) {
  const [offset, setOffset] = useState(0);
  const [agentOf, personName] = [useAgentLookup(), usePersonName()];
  const params = { path: { routineId: routine.id }, query: { limit: PAGE, offset } };
  const revisions = useLiveQuery(
    ["routine-revisions", routine.id, offset, routine.latestRevisionId],
    () => ok(api.GET("/api/routines/{routineId}/revisions", { params })),
    { on: [], keepPrevious: true },
  );
  const restore = useAction(
    (revisionId: string) =>
      ok(
        api.POST("/api/routines/{routineId}/revisions/{revisionId}/restore", {
          params: { path: { ...params.path, revisionId } },
        }),
      ),
    { done: "The revision is restored" },
  );
  return (
    <Section title="Revisions">
      <Loaded query={revisions}>
        {(all) => (
          <>
            <ul className="card divide-y">
              {all.map(({ id, revisionNumber, changeSummary, snapshot, createdAt, ...by }) => (
                <li key={id}>
                  <details>
                    <summary className="flex cursor-pointer items-center gap-3 px-3 py-2 hover:bg-hover">
                      <span className="text-muted tabular-nums">{revisionNumber}</span>
                      <span className="min-w-0 flex-1 wrap-anywhere">{changeSummary}</span>
                      <span className="text-xs text-muted">
                        {by.createdByUserId ? personName(by.createdByUserId) : agentOf(by.createdByAgentId)?.name}
                      </span>
                      <Ago time={createdAt} />
                    </summary>
                    <div className="space-y-2 px-3 pb-3">
                      <p className="text-xs text-muted">
                        {id === routine.latestRevisionId
                          ? "This is how it is now."
                          : "Restoring it changes these, and the values of its environment:"}
                      </p>
                      {id !== routine.latestRevisionId && (
                        <>
                          <Differences changes={differences(routine, snapshot)} />
                          <Only least="member">
                            <Button busy={restore.isPending} onClick={() => restore.mutate(id)}>
                              Restore revision {revisionNumber}
                            </Button>
                          </Only>
                        </>
                      )}
                    </div>
                  </details>
                </li>
              ))}
            </ul>
            <Pager offset={offset} shown={all.length} onChange={setOffset} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

type Definition = Schemas["RoutineDefinition"];

function differences(now: Definition, then: Definition) {
  const shown = (from: Definition, field: keyof Definition) => {
    if (field === "env") return Object.keys(from.env).join(", ") || null;
    if (field === "variables")
      return from.variables.map((each) => `${each.name}=${each.defaultValue ?? ""}`).join(", ");
    return field.endsWith("Policy") ? words(String(from[field])) : from[field];
  };
  return (Object.keys(then) as (keyof Definition)[])
    .map((field) => ({ field, before: shown(now, field), after: shown(then, field) }))
    .filter(({ before, after }) => before !== after);
}
