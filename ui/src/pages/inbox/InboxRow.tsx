import { Link } from "@tanstack/react-router";
import {
  CircleDollarSign,
  CircleHelp,
  CircleMinus,
  CirclePause,
  Eye,
  GitMerge,
  Hourglass,
  Repeat,
  Stamp,
  TriangleAlert,
  UserCheck,
  UserPlus,
  UserX,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { InboxItem } from "@/api/types";
import { Button } from "@/design/Button";
import { TEXT_TONES, type Tone } from "@/design/Marks";
import { Ago } from "@/design/Time";
import { ChangesLink } from "@/domain/ChangesLink";
import { HeldTasks } from "@/domain/HeldTasks";
import { useEscalation } from "@/domain/Remedies";
import { Steps } from "@/domain/Steps";
import { WithCode } from "@/domain/WithCode";
import { usePaths } from "@/lib/paths";
import { Resolve } from "./Resolve";

const InboxApproval = lazy(() => import("../approvals/InboxApproval"));
const ApprovalKind = lazy(async () => ({ default: (await import("../approvals/InboxApproval")).ApprovalKind }));
const InboxQuestion = lazy(() => import("../questions/InboxQuestion"));

export const KINDS: Record<InboxItem["kind"], [string, LucideIcon, Tone]> = {
  budget_stop: ["Budget spent", CircleDollarSign, "bad"],
  budget_warning: ["Budget warning", CircleDollarSign, "warn"],
  hire: ["Proposed hire", UserPlus, "accent"],
  approval: ["Approval", Stamp, "accent"],
  review: ["Review", Eye, "accent"],
  assigned: ["Yours to do", UserCheck, "accent"],
  blocked: ["Blocked", CircleMinus, "warn"],
  unassigned: ["Unassigned", UserX, "muted"],
  run_failed: ["Run failed", TriangleAlert, "bad"],
  stalled: ["Stalled", CirclePause, "warn"],
  merge: ["Ready to merge", GitMerge, "accent"],
  merge_failed: ["Not delivered", GitMerge, "bad"],
  help: ["Asks for help", CircleHelp, "accent"],
  question: ["Question", CircleHelp, "accent"],
  setup_failed: ["Not set up", Wrench, "bad"],
  set_up: ["Imported", Wrench, "accent"],
  no_progress: ["No progress", Repeat, "warn"],
  chain_spent: ["Allowance used", Repeat, "bad"],
  chain_warning: ["Allowance low", Repeat, "warn"],
  routine_failed: ["Routine failed", Repeat, "bad"],
  notification_failed: ["Not sent", TriangleAlert, "warn"],
  account_limit: ["Account over its limit", Hourglass, "bad"],
};

/** The server may have been upgraded while this page was open. */
const UNKNOWN: (typeof KINDS)["help"] = ["Needs you", CircleHelp, "muted"];

export function keyOf(item: InboxItem) {
  if (item.interactionId) return item.interactionId;
  if (item.approvalId) return item.approvalId;
  return [
    item.kind,
    item.issueId,
    item.agentId,
    item.incidentId,
    item.escalationId,
    item.chainId,
    item.holdId,
    item.routineId,
    item.channelId,
  ].join();
}

/** One thing that needs a person, with what resolves it. Where space is `tight`, a request starts folded. */
export function InboxRow({ item, tight }: { item: InboxItem; tight?: boolean }) {
  const [isFolded, setFolded] = useState(tight);
  const paths = usePaths();
  const [kind, Icon, tone] = KINDS[item.kind] ?? UNKNOWN;
  const escalation = useEscalation(item.escalationId);
  const steps = item.steps ?? [];
  const runId = item.runId ?? steps.at(-1)?.runId;
  const ofAgent = item.agentId ? paths.agent(item.agentId) : item.holdId ? paths.home : paths.budgets;
  const ofWork = item.issueIdentifier ? paths.task(item.issueIdentifier) : runId ? paths.run(runId) : ofAgent;
  const ofImport = item.kind === "set_up" ? paths.setUp : undefined;
  const ofSource = item.routineId ? paths.routine(item.routineId) : item.channelId ? paths.notifications : ofImport;
  const to = item.approvalId ? paths.approval(item.approvalId) : (ofSource ?? ofWork);
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 p-3">
      <div className="flex min-w-0 flex-1 basis-72 gap-2.5">
        <Icon size={15} className={`mt-0.5 shrink-0 ${TEXT_TONES[tone]}`} />
        <div className="min-w-0 space-y-0.5">
          <Link to={to} className="link line-clamp-2 wrap-anywhere">
            {item.issueIdentifier && <span className="mr-1.5 font-normal text-muted">{item.issueIdentifier}</span>}
            {item.title}
          </Link>
          {/* A chain's cost comes last, and must not be cut off. */}
          <p
            className={`wrap-anywhere ${item.interactionId ? "" : item.chainId ? "text-muted" : "line-clamp-3 text-muted"}`}
          >
            {item.kind.endsWith("_failed") ? <WithCode text={item.detail} /> : item.detail}
          </p>
          {escalation?.issues.some(({ id }) => id !== item.issueId) && <HeldTasks escalation={escalation} />}
          {steps.length > 0 && (
            <details>
              <summary className="w-fit cursor-pointer py-1 text-xs text-muted hover:text-ink">Latest runs</summary>
              <Steps label="Latest runs" steps={steps} />
            </details>
          )}
          <p className="flex gap-1.5 text-xs text-muted">
            <span className={`font-medium ${TEXT_TONES[tone]}`}>
              <Suspense fallback={kind}>
                {item.kind === "approval" && !isFolded ? <ApprovalKind approvalId={item.approvalId!} /> : kind}
              </Suspense>
            </span>
            ·<Ago time={item.since} />
          </p>
        </div>
      </div>
      <div className="ml-6.5 flex flex-wrap gap-2 empty:hidden">
        {item.approvalId && isFolded && <Button onClick={() => setFolded(false)}>See the request</Button>}
        {item.hasBranch && !item.approvalId && <ChangesLink task={item.issueIdentifier!} />}
        <Resolve item={item} />
      </div>
      <Suspense>{item.interactionId && <InboxQuestion item={item} />}</Suspense>
      <Suspense>{item.approvalId && !isFolded && <InboxApproval approvalId={item.approvalId} />}</Suspense>
    </li>
  );
}
