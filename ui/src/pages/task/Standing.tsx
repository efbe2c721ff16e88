import { Link } from "@tanstack/react-router";
import { RotateCcw } from "lucide-react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAgentLookup } from "@/api/queries";
import type { Agent, Issue, Run } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { RunFailure } from "@/domain/RunFailure";
import { usePaths } from "@/lib/paths";
import { hasFailed } from "@/lib/words";
import { isClosed } from "../tasks/updateTask";
import { Notice } from "./Notice";
import { useUpdate } from "./queries";
import { Review } from "./Review";
import { TakeOverButton, Terminal, useHandover } from "./TakeOver";

/** What is happening to the task now, and what it needs from a person. */
export function Standing({ task, runs }: { task: Issue; /** Newest first. */ runs: Run[] }) {
  const [last] = runs;
  const hasWorked = runs.some((run) => run.agentId === task.assigneeAgentId && run.startedAt);
  const open = !isClosed(task.status);
  const assignee = useAgentLookup()(task.assigneeAgentId);
  const stopped = open && task.status !== "backlog" && assignee?.status === "paused";
  return (
    <div className="space-y-3 empty:hidden">
      {stopped && <Stopped agent={assignee} />}
      {task.activeRun && <ActiveRun task={task} run={task.activeRun} />}
      {task.status === "in_review" && <Review task={task} />}
      {task.unblockDescriptor && <Parked task={task} canTakeOver={hasWorked && !task.activeRun} />}
      {open && last && hasFailed(last) && <RunFailure runId={last.id} />}
      {task.status === "in_progress" && hasWorked && !task.activeRun && !stopped && (
        <Notice label="Between runs" message="No run is under way." actions={<TakeOverButton task={task} />} />
      )}
      {!open && <Closed task={task} />}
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

function ActiveRun({ task, run }: { task: Issue; run: NonNullable<Issue["activeRun"]> }) {
  const name = useAgentLookup()(run.agentId)?.name ?? "An agent";
  const running = run.status === "running";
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
          <Link to={usePaths().run(run.id)} className={buttonClass()}>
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

function Closed({ task }: { task: Issue }) {
  const update = useUpdate(task);
  return (
    <Notice
      label="Closed"
      message={task.status === "done" ? "This task is done." : "This task was cancelled."}
      actions={
        <Button icon={RotateCcw} busy={update.isPending} onClick={() => update.mutate({ reopen: true })}>
          Reopen
        </Button>
      }
    />
  );
}
