import { Link } from "@tanstack/react-router";
import { shownName } from "@/api/people";
import { Badge, type Tone } from "@/design/Marks";
import { Ago } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";
import type { Approval } from "./queries";

export const TYPES: Record<Approval["type"], string> = {
  hire_agent: "Hire",
  approve_ceo_strategy: "Strategy",
  change_org: "Org chart",
  change_agent: "Agent change",
  budget_override_required: "Budget",
  request_board_approval: "Request",
  call_tool: "Tool call",
};

const TONES: Record<Approval["status"], Tone> = {
  pending: "accent",
  revision_requested: "warn",
  approved: "good",
  rejected: "bad",
  cancelled: "muted",
  expired: "muted",
};

export function ApprovalState({ approval }: { approval: Approval }) {
  return <Badge tone={TONES[approval.status]}>{words(approval.status)}</Badge>;
}

/** A spent budget asks by itself. */
export function askerOf({ requestedByName: name }: Approval) {
  return name ? shownName(name) : "Headcount";
}

export default function ApprovalList({ approvals }: { approvals: Approval[] }) {
  const paths = usePaths();
  return (
    <ul className="card divide-y overflow-hidden">
      {approvals.map((approval) => (
        <li key={approval.id}>
          <Link to={paths.approval(approval.id)} className="row flex-wrap gap-y-0 -outline-offset-2 hover:bg-hover">
            <span className="min-w-0 flex-1 truncate font-medium max-sm:basis-full">{approval.title}</span>
            <span className="min-w-0 truncate text-xs text-muted max-sm:flex-1 sm:max-w-48">
              {TYPES[approval.type]} · {askerOf(approval)}
            </span>
            <ApprovalState approval={approval} />
            <Ago time={approval.decidedAt ?? approval.createdAt} />
          </Link>
        </li>
      ))}
    </ul>
  );
}
