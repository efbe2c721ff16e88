import clsx from "clsx";
import { ChevronRight, Circle, CircleCheck, CircleDot, CircleSlash, CircleX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TEXT_TONES } from "@/design/Marks";
import { words } from "@/lib/words";
import { isOpen, useParticipantName, type Check, type Review, type Stage, type State, type Step } from "./gates";

const MARKS = {
  "To come": [Circle, "muted"],
  Running: [CircleDot, "accent"],
  Asked: [CircleDot, "accent"],
  Passed: [CircleCheck, "good"],
  Failed: [CircleX, "bad"],
  Waived: [CircleSlash, "warn"],
} as const;

type Mark = keyof typeof MARKS;

/** The checks and then the stages, in the order in which work meets them. */
export function Progress({ review }: { review: Review }) {
  const { state } = review;
  // Once it is back with its worker, what counts is what it will face next time.
  const frozen = isOpen(state) || state?.status === "completed" ? state : null;
  const steps = review.steps.filter((step) => step.revision === state?.revision);
  const stages = frozen?.stages ?? review.policy?.stages ?? [];
  const checks = frozen?.checks ?? review.checks;
  const results = steps.filter((step) => step.name).toReversed();
  // Two checks may have one name.
  const resultOf = ({ name }: Check, index: number) =>
    results.filter((step) => step.name === name)[checks.slice(0, index).filter((each) => each.name === name).length];
  return (
    <div className="space-y-2">
      {frozen && frozen.changedCheckFiles.length > 0 && (
        <div role="note" className="flex gap-2 rounded-lg border px-3 py-2">
          <TriangleAlert size={15} className="mt-0.5 shrink-0 text-warn" />
          <div className="min-w-0">
            <p>This work changes files that its checks run. See that it has not weakened them.</p>
            <p className="font-mono text-xs wrap-anywhere text-muted">{frozen.changedCheckFiles.join(", ")}</p>
          </div>
        </div>
      )}
      <ol aria-label="Checks and stages" className="card divide-y empty:hidden">
        {checks.map((check, index) => (
          <CheckRow key={index} check={check} state={frozen} result={resultOf(check, index)} />
        ))}
        {stages.map((stage) => (
          <StageRow key={stage.id} stage={stage} state={frozen} steps={steps} />
        ))}
      </ol>
    </div>
  );
}

function Row({ mark, note, children }: { mark: Mark; note?: string; children: ReactNode }) {
  const [Icon, tone] = MARKS[mark];
  return (
    <span className="flex min-w-0 flex-1 items-start gap-2">
      <Icon size={15} className={clsx("mt-0.5 shrink-0", TEXT_TONES[tone])} />
      <span className="min-w-0 flex-1 wrap-anywhere">{children}</span>
      <span className={clsx("mt-0.5 max-w-2/5 text-right text-xs wrap-anywhere", TEXT_TONES[tone])}>
        {note ?? mark}
      </span>
    </span>
  );
}

function CheckRow({ check, state, result }: { check: Check; state: State | null; result?: Step }) {
  const meanwhile = state?.checksStatus === "running" ? "Running" : state?.checksStatus === "waived" ? "Waived" : null;
  const mark = result ? (result.outcome === "check_passed" ? "Passed" : "Failed") : (meanwhile ?? "To come");
  const text = [check.command && `$ ${check.command}`, result?.body].filter(Boolean).join("\n");
  if (!text)
    return (
      <li className="flex px-3 py-2">
        <Row mark={mark}>{check.name}</Row>
      </li>
    );
  return (
    <li>
      <details key={mark} open={mark === "Failed"} className="group">
        <summary className="flex cursor-pointer px-3 py-2 hover:bg-hover">
          <Row mark={mark}>
            {check.name} <ChevronRight size={14} className="inline text-muted group-open:rotate-90" />
          </Row>
        </summary>
        <Output text={text} />
      </details>
    </li>
  );
}

export function Output({ text }: { text: string }) {
  return (
    <pre
      tabIndex={0}
      className="mx-3 mb-2 max-h-72 overflow-y-auto rounded-md bg-sunken p-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap"
    >
      {text}
    </pre>
  );
}

function StageRow({ stage, state, steps }: { stage: Stage; state: State | null; steps: Step[] }) {
  const nameOf = useParticipantName();
  const { participants = [], approvalsNeeded: needed = 1 } = stage;
  const names = participants.map(nameOf);
  const who =
    needed === 1
      ? names.join(" or ") || "any person"
      : names.length
        ? `${needed} of ${names.join(", ")}`
        : `any ${needed} people`;
  const approvals = steps.filter((step) => step.outcome === "approved" && step.stageId === stage.id).toReversed();
  const isWaived = approvals.length < needed && steps.some((step) => step.outcome === "stages_waived");
  const isOver = state?.completedStageIds.includes(stage.id!);
  const isNow = state?.status === "pending" && state.currentStageId === stage.id;
  const asked = state?.currentParticipant;
  const approvers = approvals.map((step) => nameOf({ type: step.agentId ? "agent" : "user", ...step }));
  return (
    <li className="flex px-3 py-2">
      <Row
        mark={isOver ? (isWaived ? "Waived" : "Passed") : isNow ? "Asked" : "To come"}
        note={isNow ? `${asked ? nameOf(asked) : "Any person"} is asked` : undefined}
      >
        {words(stage.type)} <span className="text-muted">by {who}</span>
        {state && approvers.length > 0 && (
          <span className="block text-xs text-muted">Approved by {approvers.join(", ")}</span>
        )}
      </Row>
    </li>
  );
}
