import { History } from "lucide-react";
import { useState } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { paramsOf, useRestore, type Place } from "./branch";

const PAGE = 50;

function occasion({ reason, agentName }: Schemas["Snapshot"]) {
  return { run: `After ${agentName}'s run`, clean_up: "Before a clean-up", restore: "Before a restore" }[reason];
}

export default function Snapshots({ place, onClose }: { place: Place; onClose: () => void }) {
  const [limit, setLimit] = useState(PAGE);
  const restore = useRestore(place, onClose);
  const params = { ...paramsOf(place), query: { limit } };
  const snapshots = useLiveQuery(
    ["snapshots", place.id, limit],
    () => ok(api.GET("/api/execution-workspaces/{executionWorkspaceId}/snapshots", { params })),
    { on: ["issue", "run"], about: place.issueId!, keepPrevious: true },
  );
  const row = (snapshot: Schemas["Snapshot"]) => (
    <li key={snapshot.id} className="row">
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{occasion(snapshot)}</p>
        <p className="text-xs text-muted">
          <span className="font-mono">{snapshot.headCommit.slice(0, 7)}</span>
          {snapshot.hasUncommittedWork && " and uncommitted work"} · <Ago time={snapshot.createdAt} />
        </p>
      </div>
      <Only least="member">
        <Button
          disabled={restore.isPending}
          busy={restore.isPending && restore.variables === snapshot.id}
          onClick={() => restore.mutate(snapshot.id)}
        >
          Restore
        </Button>
      </Only>
    </li>
  );
  return (
    <Dialog title={`Snapshots of ${place.issueIdentifier}`} onClose={onClose}>
      <Loaded query={snapshots}>
        {(all) =>
          all.length ? (
            <div className="space-y-3">
              <p className="text-muted">
                Restoring puts a snapshot's files in the worktree, as uncommitted changes. What is there now is saved
                first.
              </p>
              <ul className="card divide-y">{all.map(row)}</ul>
              {all.length === limit && limit < PAGE_LIMIT && (
                <Button onClick={() => setLimit(limit + PAGE)}>Show earlier</Button>
              )}
            </div>
          ) : (
            <Empty icon={History} title="There are no snapshots yet">
              The worktree's files are saved after each run.
            </Empty>
          )
        }
      </Loaded>
    </Dialog>
  );
}
