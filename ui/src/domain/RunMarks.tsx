import { Link } from "@tanstack/react-router";
import type { Run } from "@/api/types";
import { Avatar, Badge, type Tone } from "@/design/Marks";
import { Ago, Elapsed } from "@/design/Time";
import { dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { wakeReason, words } from "@/lib/words";

const TONES: Record<Run["status"], Tone> = {
  queued: "muted",
  running: "accent",
  succeeded: "good",
  failed: "bad",
  timed_out: "bad",
  cancelled: "muted",
  interrupted: "warn",
};

export function RunState({ run }: { run: Pick<Run, "status"> }) {
  return (
    <Badge tone={TONES[run.status]} pulse={run.status === "running"}>
      {words(run.status)}
    </Badge>
  );
}

/** One line of a list of runs, which leads to the run's page. */
export function RunRow({ run }: { run: Run }) {
  return (
    <Link to={usePaths().run(run.id)} className="row hover:bg-hover">
      <Avatar name={run.agentName} />
      <span className="min-w-0 flex-1">
        <span className="block truncate">
          {run.issueIdentifier && <span className="mr-1.5 text-muted">{run.issueIdentifier}</span>}
          <span className="font-medium">{run.issueTitle ?? "No particular task"}</span>
        </span>
        <span className="block truncate text-xs text-muted">
          {run.agentName} · {wakeReason(run.contextSnapshot.wakeReason, run)}
        </span>
      </span>
      <span className="flex shrink-0 flex-col items-end gap-0.5">
        <RunState run={run} />
        <span className="flex gap-2 text-xs text-muted tabular-nums">
          {run.costMicros > 0 && <span>{dollars(run.costMicros)}</span>}
          {run.startedAt && !run.finishedAt ? <Elapsed from={run.startedAt} /> : <Ago time={run.createdAt} />}
        </span>
      </span>
    </Link>
  );
}
