import { Link } from "@tanstack/react-router";
import { RotateCcw } from "lucide-react";
import { lazy, Suspense } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAgentLookup, useInbox } from "@/api/queries";
import type { Agent, Issue, Run } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { ChangesLink } from "@/domain/ChangesLink";
import { usePaths } from "@/lib/paths";
import { hasFailed } from "@/lib/words";
import { isClosed } from "../tasks/updateTask";
import { Delivery } from "../workspace/Delivery";
import { Notice } from "./Notice";
import { useUpdate, type Context } from "./queries";
import { Review } from "./Review";
import { TakeOverButton, Terminal, useHandover } from "./TakeOver";

const RunFailure = lazy(async () => ({ default: (await import("@/domain/RunFailure")).RunFailure }));

/** What is happening to the task now, and what it needs from a person. */
export function Standing({ context, runs }: { context: Context; /** Newest first. */ runs: Run[] }) {
  const { issue: task, currentExecutionWorkspace: place } = context;
  const changes = place?.branchName && <ChangesLink task={task.identifier} />;
  const [last] = runs;
  const hasWorked = runs.some((run) => run.agentId === task.assigneeAgentId && run.startedAt);
  const open = !isClosed(task.status);
  const assignee = useAgentLookup()(task.assigneeAgentId);
  const stopped = open && task.status !== "backlog" && assignee?.status === "paused";
  return (
    <div className="space-y-3 empty:hidden">
      {stopped && <Stopped agent={assignee} />}
      {task.activeRun && <ActiveRun context={context} run={task.activeRun} />}
      {task.status === "in_review" && <Review task={task}>{changes}</Review>}
      {task.unblockDescriptor && <Parked task={task} canTakeOver={hasWorked && !task.activeRun} />}
      <Suspense>{open && last && hasFailed(last) && <RunFailure runId={last.id} />}</Suspense>
      {task.status === "in_progress" && hasWorked && !task.activeRun && !stopped && (
        <Notice label="Between runs" message="No run is under way." actions={<TakeOverButton task={task} />} />
      )}
      {place?.delivery && (
        <Delivery place={place}>
          {place.delivery === "awaiting_approval" && changes}
          {!open && <Reopen task={task} />}
        </Delivery>
      )}
      {!open && !place?.delivery && (
        <Notice
          label="Closed"
          message={task.status === "done" ? "This task is done." : "This task was cancelled."}
          actions={<Reopen task={task} />}
        />
      )}
    </div>
  );
}

function Stopped({ agent }: { agent: Agent }) {
  const paths = usePaths();
  const params = { path: { agentId: agent.id } };
  const resume = useAction(() => ok(api.POST("/api/agents/{agentId}/resume", { params })));
  const companyIsWhy = useCompany().status !== "active" && agent.pauseReason !== "manual";
  const why = agent.pauseReason === "budget" ? "out of budget" : "paused";
  const action =
    agent.pauseReason === "manual" ? (
      <Button busy={resume.isPending} onClick={() => resume.mutate()}>
        Resume {agent.name}
      </Button>
    ) : (
      <Link
        to={companyIsWhy ? paths.settings : paths.agent(agent.id)}
        search={companyIsWhy ? {} : { view: "spend" }}
        className={buttonClass()}
      >
        {agent.pauseReason === "budget" ? "Raise the budget" : "Company settings"}
      </Link>
    );
  return <Notice label="Stopped" message={`${agent.name} is ${why}, so this task waits.`} actions={action} />;
}

function ActiveRun({ context, run }: { context: Context; run: NonNullable<Issue["activeRun"]> }) {
  const task = context.issue;
  const name = useAgentLookup()(run.agentId)?.name ?? "An agent";
  const running = run.status === "running";
  // Every page has the inbox, for its count, and a merge that is held up is always in it.
  const needed = new Set([...context.children, ...task.blockedBy].map(({ id }) => id));
  const merge = useInbox().data?.find(({ kind, issueId }) => kind.startsWith("merge") && needed.has(issueId!));
  const awaited = !running && run.agentId === task.assigneeAgentId && merge?.issueIdentifier;
  const paths = usePaths();
  if (awaited) {
    return (
      <Notice
        label="Current run"
        message={`${name} starts once ${awaited} is merged, which needs you.`}
        actions={
          <Link to={paths.task(awaited)} className={buttonClass()}>
            Open {awaited}
          </Link>
        }
      />
    );
  }
  return (
    <Notice
      label="Current run"
      message={
        <Badge tone={running ? "accent" : "muted"} pulse={running}>
          <span className="text-sm text-ink">{running ? `${name} is working on this` : `${name} is queued`}</span>
        </Badge>
      }
      actions={
        <>
          <Link to={paths.run(run.id)} className={buttonClass()}>
            Watch
          </Link>
          {run.agentId === task.assigneeAgentId && !isClosed(task.status) && <TakeOverButton task={task} />}
        </>
      }
    />
  );
}

function Parked({ task, canTakeOver }: { task: Issue; canTakeOver: boolean }) {
  const update = useUpdate(task);
  const handover = useHandover(task);
  const moveOn = (
    <Button busy={update.isPending} onClick={() => update.mutate({ status: "todo" })}>
      {handover ? "Hand back" : "Unblock"}
    </Button>
  );
  if (handover) {
    return (
      <Notice label="Taken over" message={`You took this over from ${handover.agentName}.`} actions={moveOn}>
        <Terminal handover={handover} />
      </Notice>
    );
  }
  return (
    <Notice
      label="Blocked"
      message={
        <>
          <span className="font-medium">Blocked:</span> {String(task.unblockDescriptor?.action)}
        </>
      }
      actions={
        <>
          {canTakeOver && <TakeOverButton task={task} />}
          {moveOn}
        </>
      }
    />
  );
}

function Reopen({ task }: { task: Issue }) {
  const update = useUpdate(task);
  return (
    <Button icon={RotateCcw} busy={update.isPending} onClick={() => update.mutate({ reopen: true })}>
      Reopen
    </Button>
  );
}
