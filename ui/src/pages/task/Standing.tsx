import { RotateCcw } from "lucide-react";
import { lazy, Suspense } from "react";
import { inOurWords } from "@/api/client";
import { Only, useMay } from "@/api/rights";
import type { Issue, Run, Why } from "@/api/types";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { At } from "@/design/Time";
import { ChangesLink } from "@/domain/ChangesLink";
import { WithCode } from "@/domain/WithCode";
import { hasFailed } from "@/lib/words";
import { isClosed } from "../tasks/updateTask";
import { Delivery, hasDelivery, ReviewButtons } from "./decisions";
import { Notice } from "./Notice";
import { useUpdate, type Context } from "./queries";
import { Remedy } from "./Remedy";
import { TakeOverButton, Terminal, useHandover } from "./TakeOver";

const RunFailure = lazy(async () => ({ default: (await import("@/domain/RunFailure")).RunFailure }));

type Props = { context: Context; why: Why; /** Newest first. */ runs: Run[]; canDecide?: boolean };

/** Where the task stands, in the server's words, with the buttons that would move it. */
export function Standing({ context, why, runs, canDecide }: Props) {
  const { issue: task, currentExecutionWorkspace: place } = context;
  const closed = isClosed(task.status);
  const last = runs.find((run) => run.startedAt);
  const isAboutDelivery = why.state === "closed" || why.reason.startsWith("merge_");
  return (
    <div className="space-y-3">
      {!(hasDelivery(place, task.status) && isAboutDelivery) && <Wait {...{ context, why, runs, canDecide }} />}
      <Suspense>{!closed && last && hasFailed(last) && <RunFailure runId={last.id} onlyEvidence />}</Suspense>
      <Suspense>
        {hasDelivery(place, task.status) && (
          <Delivery place={place} note={isAboutDelivery && <Span why={why} />}>
            {place.delivery === "awaiting_approval" && <ChangesLink task={task.identifier} />}
            {closed && <Reopen task={task} />}
          </Delivery>
        )}
      </Suspense>
    </div>
  );
}

function Wait({ context, why, runs, canDecide }: Props) {
  const mayAct = useMay()("member");
  const { issue: task, currentExecutionWorkspace: place } = context;
  const update = useUpdate(task);
  const handover = useHandover(task);
  const moveOn = (
    <Only least="member">
      <Button busy={update.isPending} onClick={() => update.mutate({ status: "todo" })}>
        {handover ? "Hand back" : "Unblock"}
      </Button>
    </Only>
  );
  if (handover) {
    const message = `${mayAct ? "You" : "Someone"} took this over from ${handover.agentName}.`;
    return (
      <Notice label="Taken over" message={message} note={<Span why={why} />} actions={moveOn}>
        <Terminal handover={handover} />
      </Notice>
    );
  }
  const inReview = task.status === "in_review";
  const hasWorked = runs.some((run) => run.agentId === task.assigneeAgentId && run.startedAt);
  const canTakeOver = task.activeRun
    ? task.activeRun.agentId === task.assigneeAgentId &&
      (task.activeRun.status === "running" || hasWorked) &&
      !isClosed(task.status)
    : hasWorked && (task.status === "in_progress" || task.unblockDescriptor);
  const message =
    why.state === "running" ? (
      <Badge tone="accent" pulse>
        <span className="text-sm text-ink">{why.message}</span>
      </Badge>
    ) : (
      <WithCode text={why.message} />
    );
  // While a run is coming, `why` is about that run and not about what the task lacks.
  const need = task.unblockDescriptor?.action as string | undefined;
  return (
    <Notice
      label={inReview ? "Review" : "Standing"}
      message={message}
      note={
        <>
          <Span why={why} /> {why.action && inOurWords(why.action)}
        </>
      }
      actions={
        <div className="flex flex-wrap gap-2 empty:hidden">
          {canTakeOver && <TakeOverButton task={task} />}
          <Remedy context={context} why={why} />
          {(need || why.reason === "blocked") && moveOn}
          {inReview && place?.branchName && <ChangesLink task={task.identifier} />}
          <Suspense>{inReview && <ReviewButtons task={task} canDecide={canDecide} />}</Suspense>
          {isClosed(task.status) && !place?.delivery && <Reopen task={task} />}
        </div>
      }
    >
      {need && !why.message.includes(need) && (
        <p className="wrap-anywhere">
          <span className="font-medium">Blocked:</span> {need}
        </p>
      )}
    </Notice>
  );
}

function Span({ why }: { why: Why }) {
  return (
    <>
      Since <At time={why.since} />
      {why.until && (
        <>
          , until <At time={why.until} />
        </>
      )}
      .
    </>
  );
}

function Reopen({ task }: { task: Issue }) {
  const update = useUpdate(task);
  if (!useMay()("member")) return null;
  return (
    <Button icon={RotateCcw} busy={update.isPending} onClick={() => update.mutate({ reopen: true })}>
      Reopen
    </Button>
  );
}
