import { Link } from "@tanstack/react-router";
import { GitBranch } from "lucide-react";
import { useState } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Button } from "@/design/Button";
import { Badge, type Tone } from "@/design/Marks";
import { Empty, Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import type { Place } from "./branch";
import { CleanUp } from "./CleanUp";

const PAGE = 50;

const DELIVERIES: Record<NonNullable<Place["delivery"]>, [string, Tone]> = {
  pending: ["Being delivered", "accent"],
  awaiting_approval: ["Ready to merge", "accent"],
  conflict: ["Sent back", "warn"],
  failed: ["Not delivered", "bad"],
  declined: ["Declined", "muted"],
  merged: ["Merged", "good"],
  pushed: ["Pushed", "good"],
  unchanged: ["No changes", "muted"],
};

/** The worktrees of a project that are on disk now, newest first. */
export function Worktrees({ projectId }: { projectId: string }) {
  const [limit, setLimit] = useState(PAGE);
  const query = { projectId, hasFolder: true, limit };
  const worktrees = useLiveQuery(
    ["worktrees", query],
    (path) => ok(api.GET("/api/companies/{companyId}/execution-workspaces", { params: { path, query } })),
    { on: ["issue", "run"], keepPrevious: true },
  );
  return (
    <Loaded query={worktrees}>
      {(places) =>
        places.length ? (
          <div className="space-y-3">
            <ul aria-label="Worktrees" className="card divide-y">
              {places.map((place) => (
                <Row key={place.id} place={place} />
              ))}
            </ul>
            {places.length === limit && limit < PAGE_LIMIT && (
              <Button onClick={() => setLimit(limit + PAGE)}>Show more</Button>
            )}
            <p className="text-xs text-muted">
              Each is cleaned up by itself three days after its task is closed and delivered.
            </p>
          </div>
        ) : (
          <Empty icon={GitBranch} title="There are no worktrees">
            A task gets one with its first run.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Row({ place }: { place: Place }) {
  const paths = usePaths();
  const delivery = place.delivery && DELIVERIES[place.delivery];
  return (
    <li className="row">
      <div className="min-w-0 flex-1">
        <Link to={paths.task(place.issueIdentifier!)} className="link block truncate">
          <span className="font-normal text-muted">{place.issueIdentifier}</span> {place.issueTitle}
        </Link>
        <p className="flex gap-2 text-xs text-muted">
          {delivery && <Badge tone={delivery[1]}>{delivery[0]}</Badge>}
          <span className="truncate font-mono">{place.branchName}</span>
        </p>
        {place.cleanUpProblem && <p className="text-xs wrap-anywhere text-warn">{place.cleanUpProblem}</p>}
      </div>
      <CleanUp place={place} />
    </li>
  );
}
