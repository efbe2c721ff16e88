import { Link } from "@tanstack/react-router";
import {
  CircleDollarSign,
  CircleMinus,
  CirclePause,
  Eye,
  GitMerge,
  TriangleAlert,
  UserCheck,
  UserPlus,
  UserX,
  type LucideIcon,
} from "lucide-react";
import type { InboxItem } from "@/api/types";
import { TEXT_TONES, type Tone } from "@/design/Marks";
import { Ago } from "@/design/Time";
import { ChangesLink } from "@/domain/ChangesLink";
import { WithCode } from "@/domain/WithCode";
import { usePaths } from "@/lib/paths";
import { Resolve } from "./Resolve";

const KINDS: Record<InboxItem["kind"], [string, LucideIcon, Tone]> = {
  budget_stop: ["Budget spent", CircleDollarSign, "bad"],
  budget_warning: ["Budget warning", CircleDollarSign, "warn"],
  hire: ["Proposed hire", UserPlus, "accent"],
  review: ["Review", Eye, "accent"],
  assigned: ["Yours to do", UserCheck, "accent"],
  blocked: ["Blocked", CircleMinus, "warn"],
  unassigned: ["Unassigned", UserX, "muted"],
  run_failed: ["Run failed", TriangleAlert, "bad"],
  stalled: ["Stalled", CirclePause, "warn"],
  merge: ["Ready to merge", GitMerge, "accent"],
  merge_failed: ["Not delivered", GitMerge, "bad"],
};

export function keyOf(item: InboxItem) {
  return [item.kind, item.issueId, item.agentId, item.incidentId].join();
}

/** One thing that needs a person, with what resolves it. */
export function InboxRow({ item, hasBranch }: { item: InboxItem; hasBranch?: boolean }) {
  const paths = usePaths();
  const [kind, Icon, tone] = KINDS[item.kind];
  const ofAgent = item.agentId ? paths.agent(item.agentId) : paths.costs;
  const to = item.issueIdentifier ? paths.task(item.issueIdentifier) : item.runId ? paths.run(item.runId) : ofAgent;
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 p-3">
      <div className="flex min-w-0 flex-1 basis-72 gap-2.5">
        <Icon size={15} className={`mt-0.5 shrink-0 ${TEXT_TONES[tone]}`} />
        <div className="min-w-0 space-y-0.5">
          <Link to={to} className="link line-clamp-2 wrap-anywhere">
            {item.issueIdentifier && <span className="mr-1.5 font-normal text-muted">{item.issueIdentifier}</span>}
            {item.title}
          </Link>
          <p className="line-clamp-3 wrap-anywhere text-muted">
            {["run_failed", "merge_failed"].includes(item.kind) ? <WithCode text={item.detail} /> : item.detail}
          </p>
          <p className="flex gap-1.5 text-xs text-muted">
            <span className={`font-medium ${TEXT_TONES[tone]}`}>{kind}</span>·<Ago time={item.since} />
          </p>
        </div>
      </div>
      <div className="ml-6.5 flex flex-wrap gap-2">
        {(hasBranch || item.kind.startsWith("merge")) && <ChangesLink task={item.issueIdentifier!} />}
        <Resolve item={item} />
      </div>
    </li>
  );
}
