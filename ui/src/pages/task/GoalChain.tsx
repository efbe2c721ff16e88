import { Link } from "@tanstack/react-router";
import { ChevronRight, Target } from "lucide-react";
import { usePaths } from "@/lib/paths";
import type { Context } from "./queries";

/** Why the task matters: its goals from the top down, then the tasks above it. */
export function GoalChain({ context }: { context: Context }) {
  const paths = usePaths();
  const goals = context.goal ? [context.goal, ...context.goalAncestors] : [];
  const steps = [
    ...context.ancestors.map((task) => ({
      id: task.id,
      text: `${task.identifier} ${task.title}`,
      to: paths.task(task.identifier),
    })),
    ...goals.map((goal) => ({ id: goal.id, text: goal.title, to: paths.goals })),
  ].reverse();
  if (!steps.length) return null;
  return (
    <nav aria-label="Goal chain">
      <ol className="flex flex-wrap items-center gap-x-1 text-xs text-muted">
        {steps.map((step, index) => {
          const Icon = index === 0 && goals.length ? Target : ChevronRight;
          return (
            <li key={step.id} className="flex min-w-0 items-center gap-1">
              <Icon size={13} className="shrink-0" />
              <Link to={step.to} title={step.text} className="max-w-72 truncate py-1 hover:text-ink">
                {step.text}
              </Link>
            </li>
          );
        })}
      </ol>
    </nav>
  );
}
