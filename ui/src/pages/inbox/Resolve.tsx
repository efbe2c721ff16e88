import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { employed, useAgents } from "@/api/queries";
import type { InboxItem, Schemas } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { Avatar } from "@/design/Marks";
import { Picker } from "@/design/Picker";
import { MergeButtons } from "@/domain/MergeButtons";
import { useWake } from "@/domain/RunFailure";
import { usePaths } from "@/lib/paths";
import { HireDialog, RaiseBudgetDialog, ReplyDialog } from "./dialogs";

type Props = { item: InboxItem };

/** The buttons that settle an item without leaving the page. */
export function Resolve({ item }: Props) {
  switch (item.kind) {
    case "budget_stop":
    case "budget_warning":
      return <ResolveBudget item={item} />;
    case "hire":
      return <ResolveHire item={item} />;
    case "review":
      return (
        <>
          <Reply item={item} label="Send back" asks="What must change?" required />
          <Move item={item} label="Accept" change={{ status: "done" }} done="is done" />
        </>
      );
    case "assigned":
      return (
        <>
          <Assign item={item} />
          <Move item={item} label="Mark done" change={{ status: "done" }} done="is done" />
        </>
      );
    case "blocked":
      return (
        <>
          <Move item={item} label="Cancel task" change={{ status: "cancelled" }} done="is cancelled" />
          <Reply item={item} label="Unblock" asks="What should its assignee know?" />
        </>
      );
    case "unassigned":
      return (
        <>
          <Move item={item} label="To backlog" change={{ status: "backlog" }} done="is in the backlog" />
          <Assign item={item} />
        </>
      );
    case "run_failed":
    case "stalled":
      return <ResolveByWaking item={item} />;
    case "merge":
    case "merge_failed":
      return <MergeButtons issueId={item.issueId!} delivery={item.kind === "merge" ? "awaiting_approval" : "failed"} />;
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
  return (
    <Button busy={move.isPending} onClick={() => move.mutate(change)}>
      {label}
    </Button>
  );
}

function Reply(reply: ButtonProps & { asks: string; required?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>{reply.label}</Button>
      {open && <ReplyDialog {...reply} onClose={() => setOpen(false)} />}
    </>
  );
}

function Assign({ item }: Props) {
  const assign = useChange(item, "is assigned");
  const agents = employed(useAgents().data);
  return (
    <Picker
      label="Assign to"
      trigger={<Button busy={assign.isPending}>Assign</Button>}
      choices={agents.map(({ id, name }) => ({ value: id, label: name, icon: <Avatar name={name} size={16} /> }))}
      chosen={[]}
      onPick={(assigneeAgentId) => assign.mutate({ assigneeAgentId, assigneeUserId: null, status: "todo" })}
    />
  );
}

function ResolveByWaking({ item }: Props) {
  const wake = useWake();
  const paths = usePaths();
  const failed = item.kind === "run_failed";

  // An item about a run names no task, though the run may have been a consult on one.
  async function retry() {
    const params = { path: { runId: item.runId! } };
    const run = item.issueId ? item : await ok(api.GET("/api/heartbeat-runs/{runId}", { params })).catch(() => item);
    wake.mutate({ agentId: item.agentId!, issueId: run.issueId });
  }

  return (
    <>
      {failed && item.runId ? (
        <Link to={paths.run(item.runId)} className={buttonClass()}>
          See the run
        </Link>
      ) : (
        <Move item={item} label="Mark done" change={{ status: "done" }} done="is done" />
      )}
      {item.issueId && (
        <>
          <Move item={item} label="Cancel task" change={{ status: "cancelled" }} done="is cancelled" />
          <Assign item={item} />
        </>
      )}
      {item.agentId && (
        <Button busy={wake.isPending} onClick={() => void retry()}>
          {failed ? "Try again" : "Wake agent"}
        </Button>
      )}
    </>
  );
}

function ResolveBudget({ item }: Props) {
  const [raising, setRaising] = useState(false);
  const path = { companyId: useCompany().id, incidentId: item.incidentId! };
  const keep = useAction(() =>
    ok(
      api.POST("/api/companies/{companyId}/budget-incidents/{incidentId}/resolve", {
        params: { path },
        body: { action: "keep_paused" },
      }),
    ),
  );
  return (
    <>
      <Button busy={keep.isPending} onClick={() => keep.mutate()}>
        {item.kind === "budget_stop" ? "Keep paused" : "Dismiss"}
      </Button>
      <Button onClick={() => setRaising(true)}>Raise budget</Button>
      {raising && <RaiseBudgetDialog item={item} onClose={() => setRaising(false)} />}
    </>
  );
}

function ResolveHire({ item }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Review hire</Button>
      {open && <HireDialog item={item} onClose={() => setOpen(false)} />}
    </>
  );
}
