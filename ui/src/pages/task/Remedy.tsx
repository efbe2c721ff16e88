import { Link } from "@tanstack/react-router";
import { Play, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAgentLookup, useAttention } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Issue, IssueStatus, Why } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { ResumeButton } from "@/domain/Brakes";
import {
  AnswerButton,
  AssignButton,
  ChainButtons,
  LiftButton,
  NoProgressButtons,
  RetryButton,
} from "@/domain/Remedies";
import { useWake } from "@/domain/RunFailure";
import { usePaths } from "@/lib/paths";
import { IncidentButtons } from "../budgets/IncidentButtons";
import { useUpdate, type Context } from "./queries";

/** The action that `why` names, as a button, or as a link to where it is done. */
export function Remedy({ context, why }: { context: Context; why: Why }) {
  const { issue } = context;
  const company = useCompany();
  const paths = usePaths();
  const task = { issueId: issue.id, identifier: issue.identifier };
  const agent = useAgentLookup()(why.agentId ?? issue.reviewerAgentId ?? issue.assigneeAgentId);
  const toAgent = (view: string | undefined, text: string) =>
    agent && (
      <Go to={paths.agent(agent.id)} view={view}>
        {text}
      </Go>
    );

  switch (why.reason) {
    case "running":
    case "stopping":
    case "starting":
      return <Go to={paths.run(why.runId!)}>Watch</Go>;
    case "retry":
    case "next_move":
    case "agent_resting":
      return agent && <WakeNow agentId={agent.id} issueId={issue.id} />;
    case "no_progress":
      return <NoProgressButtons {...task} />;
    case "chain_spent":
      return <ChainButtons chainId={why.chainId!} />;
    case "rate_limit":
      return why.holdId && <LiftButton holdId={why.holdId} />;
    case "agent_failing":
    case "escalated_failed":
    case "escalated_setup":
      return why.escalationId && <RetryButton escalationId={why.escalationId} />;
    case "escalated":
    case "escalated_help":
    case "escalated_blocked":
      return <AnswerButton {...task} question={why.message} />;
    case "paused":
      return agent && <ResumeAgent id={agent.id} name={agent.name} />;
    case "project_paused":
      return issue.project && <ResumeButton scope={{ projectId: issue.project.id }} name={issue.project.name} />;
    case "company_paused":
      return <ResumeButton scope={{ companyId: company.id }} name={company.name} />;
    case "instance_paused":
      return <ResumeButton scope="instance" name="all of Headcount" />;
    case "budget":
    case "budget_spent":
    case "run_cap":
    case "budget_held":
      if (!why.incidentId) return <Go to={paths.budgets}>Budgets</Go>;
      return <SpentBudget incidentId={why.incidentId} isCap={why.reason === "run_cap"} />;
    case "company_at_limit":
    case "company_archived":
      return <Go to={paths.settings}>Company settings</Go>;
    case "agent_at_limit":
    case "timer":
    case "takes_no_wakes":
      return toAgent("settings", "Agent settings");
    case "pending_approval":
      return toAgent(undefined, "See the hire");
    case "strategy":
    case "approval":
      return why.approvalId && <Go to={paths.approval(why.approvalId)}>See the request</Go>;
    case "awaits_merge":
      return <AwaitedMerge context={context} />;
    case "blockers":
    case "dead_blocker":
    case "subtasks": {
      const first = [...issue.blockedBy, ...context.children].find(({ id }) => id === why.waitingOn?.id);
      return first && <Go to={paths.task(first.identifier)}>Open {first.identifier}</Go>;
    }
    case "assigned":
      return <Move task={issue} status="done" label="Mark done" />;
    case "unassigned":
    case "backlog":
      if (!issue.assigneeAgentId && !issue.assigneeUserId) return <AssignButton {...task} />;
      return <Move task={issue} status="todo" label="Move to To do" />;
    default:
      return null;
  }
}

function Go({ to, view, children }: { to: string; view?: string; children: ReactNode }) {
  return (
    <Link to={to} search={view ? { view } : {}} className={buttonClass()}>
      {children}
    </Link>
  );
}

function SpentBudget(incident: { incidentId: string; isCap: boolean }) {
  const isOpen = useAttention().data?.inbox.some(({ incidentId }) => incidentId === incident.incidentId);
  return <IncidentButtons {...incident} isStop isOpen={Boolean(isOpen)} />;
}

function WakeNow(wanted: { agentId: string; issueId: string }) {
  const wake = useWake();
  if (!useMay()("member")) return null;
  return (
    <Button icon={Zap} busy={wake.isPending} onClick={() => wake.mutate(wanted)}>
      Wake now
    </Button>
  );
}

function ResumeAgent({ id, name }: { id: string; name: string }) {
  const resume = useAction(() => ok(api.POST("/api/agents/{agentId}/resume", { params: { path: { agentId: id } } })));
  if (!useMay()("admin")) return null;
  return (
    <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
      Resume {name}
    </Button>
  );
}

function Move({ task, status, label }: { task: Issue; status: IssueStatus; label: string }) {
  const update = useUpdate(task);
  if (!useMay()("member")) return null;
  return (
    <Button busy={update.isPending} onClick={() => update.mutate({ status })}>
      {label}
    </Button>
  );
}

/** A merge that needs a person is always in the inbox. */
function AwaitedMerge({ context }: { context: Context }) {
  const paths = usePaths();
  const needed = new Set([...context.children, ...context.issue.blockedBy].map(({ id }) => id));
  const merge = useAttention().data?.inbox.find(
    ({ kind, issueId }) => kind.startsWith("merge") && needed.has(issueId!),
  );
  return merge && <Go to={paths.task(merge.issueIdentifier!)}>Open {merge.issueIdentifier}</Go>;
}
