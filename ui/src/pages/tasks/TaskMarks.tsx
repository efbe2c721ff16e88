import { Hourglass, UserRound } from "lucide-react";
import { usePersonName } from "@/api/people";
import { useAgentLookup } from "@/api/queries";
import type { ListedIssue } from "@/api/types";
import { Avatar, Badge } from "@/design/Marks";
import { dollars } from "@/lib/format";
import { isClosed } from "./updateTask";

export function useAssigneeName() {
  const agentOf = useAgentLookup();
  const personName = usePersonName();
  return (task: Pick<ListedIssue, "assigneeAgentId" | "assigneeUserId">) =>
    task.assigneeUserId ? personName(task.assigneeUserId) : agentOf(task.assigneeAgentId)?.name;
}

/** With `compact`, a phone shows only the picture. */
export function Assignee({ name, compact }: { name?: string; compact?: boolean }) {
  return (
    <span title={name ?? "Unassigned"} className="flex min-w-0 items-center gap-1.5 text-xs text-muted">
      {name ? <Avatar name={name} size={18} /> : <UserRound size={18} className="shrink-0 p-0.5 opacity-50" />}
      <span className={!name ? "sr-only" : compact ? "truncate max-md:sr-only" : "truncate"}>
        {name ?? "Unassigned"}
      </span>
    </span>
  );
}

export function Cost({ task }: { task: ListedIssue }) {
  return task.costMicros ? <span className="text-xs text-muted tabular-nums">{dollars(task.costMicros)}</span> : null;
}

export function Working({ task, compact }: { task: ListedIssue; compact?: boolean }) {
  const assignee = useAgentLookup()(task.assigneeAgentId);
  const waits = assignee?.status === "paused" && (task.status === "todo" || task.status === "in_progress");
  const running = task.activeRun?.status === "running";
  const blockers = task.blockedBy?.filter((blocker) => blocker.status !== "done") ?? [];
  if (blockers[0] && !running && !isClosed(task.status)) {
    return (
      <span
        title={`Waits for ${blockers.map((blocker) => blocker.identifier).join(", ")}`}
        className="flex min-w-0 shrink-0 items-center gap-1 text-xs text-warn"
      >
        <Hourglass size={12} />
        <span className={compact ? "max-md:sr-only" : "sr-only"}>Waits for </span>
        <span className={compact ? "max-md:sr-only" : undefined}>
          {blockers.length > 1 ? `${blockers.length} tasks` : blockers[0].identifier}
        </span>
      </span>
    );
  }
  if (!task.activeRun && !waits) return null;
  const stop = assignee?.pauseReason === "budget" ? "Out of budget" : "Agent paused";
  return (
    <Badge tone={running ? "accent" : waits ? "warn" : "muted"} pulse={running}>
      <span className={compact ? "max-md:sr-only" : undefined}>{running ? "Running" : waits ? stop : "Queued"}</span>
    </Badge>
  );
}
