import { Link } from "@tanstack/react-router";
import { CornerDownRight, GitBranch } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Section } from "@/design/Page";
import { usePaths } from "@/lib/paths";
import { useRestore, type Place } from "./branch";
import { CleanUp } from "./CleanUp";
import { DevServer } from "./DevServer";

const Snapshots = lazy(() => import("./Snapshots"));

/** Where a task is worked on, for the side of its page. */
export default function TaskWorkspace({ place }: { place: Place }) {
  const [service] = place.runtimeServices;
  const settings = (
    <Link
      to={usePaths().projects}
      search={{ workspace: place.projectId }}
      className="py-1 text-xs text-muted hover:text-ink hover:underline"
    >
      Settings
    </Link>
  );
  return (
    <>
      <Section title="Workspace" aside={settings}>
        <div className="space-y-2">
          {place.branchName ? (
            <Branch place={place} />
          ) : (
            <p className="text-muted">The project's folder, shared by one run at a time.</p>
          )}
          {place.cwd && <Copyable label="the folder's path" text={place.cwd} />}
          {place.branchName && <Upkeep place={place} />}
        </div>
      </Section>
      {service && <DevServer place={place} service={service} />}
    </>
  );
}

/** A clean-up also deletes a branch that has nothing left to deliver. */
function isOver({ cwd, delivery }: Place) {
  return !cwd && (delivery === "merged" || delivery === "unchanged");
}

function Branch({ place }: { place: Place }) {
  if (isOver(place)) return <p className="text-muted">Its branch and worktree are cleaned up.</p>;
  return (
    <div className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-1.5 gap-y-1 text-xs wrap-anywhere">
      <GitBranch size={14} className="mt-px text-muted" />
      <p className="font-mono">{place.branchName}</p>
      <CornerDownRight size={14} className="mt-px text-muted" />
      <p className="text-muted">
        {place.finish === "pull_request" ? "Ends in a pull request to " : "Merges into "}
        {place.mergesInto ? <span className="font-mono">{place.mergesInto}</span> : "its parent's branch"}
      </p>
    </div>
  );
}

function Upkeep({ place }: { place: Place }) {
  const [choosing, setChoosing] = useState(false);
  const restore = useRestore(place);
  return (
    <>
      {!place.cwd && !isOver(place) && <p className="text-muted">It has no worktree now. Its next run makes one.</p>}
      {place.cleanUpProblem && (
        <p className="wrap-anywhere text-warn">It could not be cleaned up. {place.cleanUpProblem}</p>
      )}
      <div className="flex flex-wrap gap-2">
        <Button onClick={() => setChoosing(true)}>Snapshots</Button>
        {place.cwd ? (
          <CleanUp place={place} />
        ) : (
          <Only least="member">
            <Button busy={restore.isPending} onClick={() => restore.mutate(null)}>
              Restore worktree
            </Button>
          </Only>
        )}
      </div>
      <Suspense>{choosing && <Snapshots place={place} onClose={() => setChoosing(false)} />}</Suspense>
    </>
  );
}
