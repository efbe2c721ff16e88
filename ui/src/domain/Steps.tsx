import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/types";
import { Avatar } from "@/design/Marks";
import { dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { wakeReason } from "@/lib/words";

/** The runs of a chain, oldest first. Each leads to its page. */
export function Steps({ steps, label }: { steps: Schemas["Step"][]; label: string }) {
  const paths = usePaths();
  return (
    <ol aria-label={label} className="text-xs">
      {steps.map((step) => (
        <li key={step.runId}>
          <Link to={paths.run(step.runId)} className="flex items-start gap-1.5 rounded-md px-1 py-1.5 hover:bg-hover">
            <Avatar name={step.agentName} size={16} />
            <span className="min-w-0 flex-1 wrap-anywhere text-muted">
              <span className="font-medium text-ink">{step.agentName}</span>
              {step.issueIdentifier && ` on ${step.issueIdentifier}`} · {wakeReason(step.reason, step)}
            </span>
            {step.costMicros > 0 && <span className="text-muted tabular-nums">{dollars(step.costMicros)}</span>}
          </Link>
        </li>
      ))}
    </ol>
  );
}
