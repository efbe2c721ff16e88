import { Link } from "@tanstack/react-router";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only, useMay } from "@/api/rights";
import type { InboxItem, Schemas } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { MergeButtons } from "@/domain/MergeButtons";
import {
  AnswerButton,
  AssignButton,
  ChainButtons,
  LiftButton,
  NoProgressButtons,
  RetryButton,
  useEscalation,
  useGroup,
} from "@/domain/Remedies";
import { useWake } from "@/domain/RunFailure";
import { usePaths } from "@/lib/paths";
import { IncidentButtons } from "../budgets/IncidentButtons";
import { VerdictButtons } from "../reviews/VerdictButtons";

const ReplyDialog = lazy(() => import("./dialogs"));

type Props = { item: InboxItem };

/** The buttons that settle an item without leaving the page. */
export function Resolve({ item }: Props) {
  const task = { issueId: item.issueId!, identifier: item.issueIdentifier! };
  const group = useGroup(item.escalationId);
  switch (item.kind) {
    case "budget_stop":
    case "budget_warning":
      return (
        <IncidentButtons
          incidentId={item.incidentId!}
          isStop={item.kind === "budget_stop"}
          isCap={Boolean(item.runId)}
          isOpen
        />
      );
    case "review":
      if (item.revision) return <VerdictButtons {...task} revision={item.revision} mayApprove />;
      return (
        <>
          <Reply item={item} label="Send back" asks="What must change?" required />
          <Move item={item} label="Accept" change={{ status: "done" }} done="is done" />
        </>
      );
    case "assigned":
      return (
        <>
          <AssignButton {...task} />
          <Move item={item} label="Mark done" change={{ status: "done" }} done="is done" />
        </>
      );
    case "blocked":
      return (
        <>
          <Move
            item={item}
            label={group ? `Cancel ${item.issueIdentifier}` : "Cancel task"}
            change={{ status: "cancelled" }}
            done="is cancelled"
          />
          {item.escalationId && !group && <AssignButton {...task} />}
          {item.escalationId && item.detail.includes("waive it") && <WayToWaive item={item} />}
          <Reply
            item={item}
            label={group ? `Unblock ${group}` : "Unblock"}
            asks={`What should ${group ? "their assignees" : "its assignee"} know?`}
          />
        </>
      );
    case "unassigned":
      return (
        <>
          <Move item={item} label="To backlog" change={{ status: "backlog" }} done="is in the backlog" />
          <AssignButton {...task} />
        </>
      );
    case "help":
      return (
        <>
          <AssignButton {...task} />
          <AnswerButton {...task} question={item.detail} escalationId={item.escalationId} />
        </>
      );
    case "run_failed":
    case "setup_failed":
      return <ResolveFailure item={item} />;
    case "stalled":
      return (
        <>
          <Move item={item} label="Mark done" change={{ status: "done" }} done="is done" />
          <AssignButton {...task} />
          <AgentSettings item={item} />
        </>
      );
    case "set_up":
      return <WayToSetUp />;
    case "no_progress":
      return <NoProgressButtons {...task} />;
    case "chain_spent":
    case "chain_warning":
      return <ChainButtons chainId={item.chainId!} />;
    case "routine_failed":
      return <ResolveRoutine routineId={item.routineId!} />;
    case "notification_failed":
      return <TurnOff channelId={item.channelId!} />;
    case "account_limit":
      return <LiftButton holdId={item.holdId!} />;
    case "merge":
      return <MergeButtons issueId={item.issueId!} delivery="awaiting_approval" headCommit={item.headCommit} />;
    case "merge_failed":
      return <MergeButtons issueId={item.issueId!} delivery="failed" headCommit={item.headCommit} />;
  }
}

function useChange({ issueId, issueIdentifier }: InboxItem, done: string) {
  return useAction(
    (body: Schemas["IssuePatch"]) =>
      ok(api.PATCH("/api/issues/{issueId}", { params: { path: { issueId: issueId! } }, body })),
    { done: `${issueIdentifier} ${done}` },
  );
}

type ButtonProps = Props & { label: string };

function Move({ item, label, change, done }: ButtonProps & { change: Schemas["IssuePatch"]; done: string }) {
  const move = useChange(item, done);
  if (!useMay()("member")) return null;
  return (
    <Button busy={move.isPending} onClick={() => move.mutate(change)}>
      {label}
    </Button>
  );
}

function Reply(reply: ButtonProps & { asks: string; required?: boolean }) {
  const [open, setOpen] = useState(false);
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>{reply.label}</Button>
      <Suspense>{open && <ReplyDialog {...reply} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

/** A waiver is made beside the checks and stages that it passes over. */
function WayToWaive({ item }: Props) {
  return (
    <Only least="admin">
      <Link to={usePaths().task(item.issueIdentifier!)} className={buttonClass()}>
        Open to waive
      </Link>
    </Only>
  );
}

function WayToSetUp() {
  return (
    <Only least="instance_owner">
      <Link to={usePaths().setUp} className={buttonClass()}>
        Set up
      </Link>
    </Only>
  );
}

function ResolveRoutine({ routineId }: { routineId: string }) {
  const change = { params: { path: { routineId } }, body: { status: "paused" as const } };
  const pause = useAction(() => ok(api.PATCH("/api/routines/{routineId}", change)), { done: "The routine is paused" });
  return (
    <>
      <Link to={usePaths().routine(routineId)} className={buttonClass()}>
        Open the routine
      </Link>
      <Only least="member">
        <Button busy={pause.isPending} onClick={() => pause.mutate()}>
          Pause it
        </Button>
      </Only>
    </>
  );
}

function TurnOff({ channelId }: { channelId: string }) {
  const change = { params: { path: { channelId } }, body: { enabled: false } };
  const off = useAction(() => ok(api.PATCH("/api/notification-channels/{channelId}", change)));
  return (
    <Button busy={off.isPending} onClick={() => off.mutate()}>
      Turn it off
    </Button>
  );
}

function AgentSettings({ item }: Props) {
  return (
    <Link to={usePaths().agent(item.agentId!)} search={{ view: "settings" }} className={buttonClass()}>
      Agent settings
    </Link>
  );
}

function ResolveFailure({ item }: Props) {
  const paths = usePaths();
  // A fault of the project holds no agent, and is not mended in an agent's settings.
  const holdsAgent = Boolean(useEscalation(item.escalationId)?.heldAgentIds.length);
  const task = item.kind === "run_failed" &&
    item.issueId && { issueId: item.issueId, identifier: item.issueIdentifier! };
  return (
    <>
      {item.runId && (
        <Link to={paths.run(item.runId)} className={buttonClass()}>
          See the run
        </Link>
      )}
      {item.kind === "setup_failed" && holdsAgent && <AgentSettings item={item} />}
      {task && (
        <>
          <AssignButton {...task} />
          <AnswerButton {...task} question={item.detail} escalationId={item.escalationId} />
        </>
      )}
      {item.escalationId ? <RetryButton escalationId={item.escalationId} /> : <RunAgain item={item} />}
    </>
  );
}

/** For a failed run that holds nothing up. Its item names no task, though it may have been a consult on one. */
function RunAgain({ item }: Props) {
  const wake = useWake();
  async function again() {
    const params = { path: { runId: item.runId! } };
    const run = await ok(api.GET("/api/heartbeat-runs/{runId}", { params })).catch(() => item);
    wake.mutate({ agentId: item.agentId!, issueId: run.issueId });
  }
  if (!useMay()("member")) return null;
  return (
    <Button busy={wake.isPending} onClick={() => void again()}>
      Try again
    </Button>
  );
}
