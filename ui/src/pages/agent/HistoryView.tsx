import { History } from "lucide-react";
import { useState } from "react";
import { allPages, api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Agent, Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { FormDialog } from "@/design/FormDialog";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { toast } from "@/design/Toasts";
import { Differences, HIDDEN } from "@/domain/Differences";
import { undoing } from "./undoing";

type Revision = Schemas["ConfigRevision"];
type Target = { revisionId: string; to: "before" | "after" };

const DEEDS: Record<Revision["source"], string> = {
  patch: "changed it",
  approval: "approved a change",
  rollback: "rolled it back",
};
const AT_A_TIME = 20;

export function HistoryView({ agent }: { agent: Agent }) {
  const path = { agentId: agent.id };
  const revisions = useLiveQuery(
    ["config-revisions", agent.id],
    () => allPages((query) => ok(api.GET("/api/agents/{agentId}/config-revisions", { params: { path, query } }))),
    { on: ["agent"], about: agent.id },
  );
  const [shown, setShown] = useState(AT_A_TIME);
  const [target, setTarget] = useState<Target>();
  return (
    <Loaded query={revisions}>
      {(all) =>
        all.length ? (
          <>
            <ol aria-label="Revisions" className="space-y-5">
              {all.slice(0, shown).map(({ id, createdByName, source, createdAt, changes }, index) => (
                <li key={id} className="space-y-1.5">
                  <div className="flex flex-wrap items-center gap-x-2">
                    <p className="min-w-0 wrap-anywhere">
                      <span className="font-medium">{shownName(createdByName)}</span> {DEEDS[source]}
                    </p>
                    <Ago time={createdAt} />
                    <Only least="admin">
                      <div className="ml-auto flex flex-wrap justify-end">
                        <Button look="quiet" onClick={() => setTarget({ revisionId: id, to: "before" })}>
                          {index ? "Undo this and later changes" : "Undo"}
                        </Button>
                        {index > 0 && (
                          <Button look="quiet" onClick={() => setTarget({ revisionId: id, to: "after" })}>
                            Restore this version
                          </Button>
                        )}
                      </div>
                    </Only>
                  </div>
                  <Differences changes={changes ?? []} />
                </li>
              ))}
            </ol>
            {all.length > shown && <Button onClick={() => setShown(shown + AT_A_TIME)}>Show older changes</Button>}
            {target && <Rollback agent={agent} revisions={all} {...target} onClose={() => setTarget(undefined)} />}
          </>
        ) : (
          <Empty icon={History} title="No changes yet">
            Each change to its settings, instructions or permissions is kept here, and can be rolled back.
          </Empty>
        )
      }
    </Loaded>
  );
}

type RollbackProps = Target & { agent: Agent; revisions: Revision[]; onClose: () => void };

function Rollback({ agent, revisions, revisionId, to, onClose }: RollbackProps) {
  const newer = revisions.findIndex(({ id }) => id === revisionId);
  const changes = undoing(revisions.slice(0, to === "before" ? newer + 1 : newer), HIDDEN);
  async function save() {
    const params = { path: { agentId: agent.id, revisionId } };
    await ok(api.POST("/api/agents/{agentId}/config-revisions/{revisionId}/rollback", { params, body: { to } }));
    toast("Rolled back");
  }
  return (
    <FormDialog title={`Roll ${agent.name} back?`} action="Roll back" save={save} onClose={onClose}>
      {changes.length > 0 && <Differences changes={changes} />}
      <p className="text-muted">
        {changes.length
          ? "Its budget and skills stay as they are. The rollback is kept in the history, so it can be undone."
          : "Its settings are like that already."}
      </p>
    </FormDialog>
  );
}
