import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronDown, ChevronUp } from "lucide-react";
import type { Agent, Run } from "@/api/types";
import { Avatar } from "@/design/Marks";
import { AgentState } from "@/domain/AgentMarks";
import { boundOf } from "@/domain/bounds";
import { BudgetMeter, spendInWords } from "@/domain/Spend";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";

export function AgentCard({ agent, runs, found }: { agent: Agent; runs: Run[]; found: boolean }) {
  const paths = usePaths();
  const bound = boundOf(agent);
  const run = runs.find((each) => each.status === "running") ?? runs[0];
  return (
    <div
      className={clsx(
        "card relative flex h-full flex-col justify-between bg-raised px-2.5 pt-2 pb-2.5 hover:border-edge",
        agent.status === "pending_approval" && "border-dashed border-edge",
        found && "ring-2 ring-accent",
      )}
    >
      <div className="flex items-center gap-1.5">
        <Avatar name={agent.name} />
        <Link
          to={paths.agent(agent.id)}
          draggable={false}
          title={agent.name}
          className="min-w-0 flex-1 truncate font-semibold after:absolute after:inset-0"
        >
          {agent.name}
        </Link>
        <AgentState agent={agent} />
      </div>
      {run ? (
        <Link to={paths.run(run.id)} draggable={false} className="relative flex gap-1 py-1 text-xs hover:underline">
          <span className="shrink-0 text-muted">{run.status === "queued" ? "Next:" : run.issueIdentifier}</span>
          <span className="truncate">{run.issueTitle ?? "No particular task"}</span>
          {runs.length > 1 && <span className="shrink-0 text-muted">+{runs.length - 1}</span>}
        </Link>
      ) : (
        <p className="truncate py-1 text-xs text-muted">{agent.title || words(agent.role)}</p>
      )}
      <div className="flex items-center gap-2 text-xs text-muted tabular-nums">
        <span className="truncate">{spendInWords(agent)}</span>
        {agent.budgetMonthlyMicros > 0 && <BudgetMeter of={agent} className="min-w-4 flex-1" />}
        {bound.short && (
          <span title={`${bound.name}. ${bound.means}`} className="relative ml-auto shrink-0">
            {bound.short}
          </span>
        )}
      </div>
    </div>
  );
}

type FoldProps = { manager: Agent; team: Agent[]; folded: boolean; onToggle: () => void };

/** Sits on a manager's lower edge. Folded, it still says what is going on inside. */
export function FoldButton({ manager, team, folded, onToggle }: FoldProps) {
  const running = team.filter((agent) => agent.status === "running").length;
  const failing = team.filter((agent) => agent.status === "error").length;
  const Icon = folded ? ChevronDown : ChevronUp;
  return (
    <button
      type="button"
      aria-expanded={!folded}
      onClick={onToggle}
      className="absolute top-full left-1/2 -mt-2 flex h-6 -translate-x-1/2 items-center gap-1 rounded-full border bg-raised px-2 text-xs whitespace-nowrap text-muted hover:bg-hover"
    >
      <span className="sr-only">{manager.name}'s team of </span>
      {team.length}
      {folded && running > 0 && <span className="text-accent">· {running} running</span>}
      {folded && failing > 0 && <span className="text-bad">· {failing} failed</span>}
      <Icon size={12} />
    </button>
  );
}
