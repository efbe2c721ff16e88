import { api, ok } from "@/api/client";
import { dollars } from "@/lib/format";
import type { Total } from "./amounts";
import type { Narrower } from "./Narrowing";
import type { CostFilter } from "./queries";

export type Share = Total & {
  /** Null for what belongs to no task, project or run. */
  id: string | null;
  label: string;
  note?: string;
  rolledUp?: Total;
  timesUsual?: number | null;
};

type Params = { path: { companyId: string }; query: CostFilter };

type Breakdown = {
  label: string;
  /** The filter that a row narrows to. A run has none: its row leads to its page. */
  narrows?: Narrower;
  /** For things that nest: what the larger figure of a row takes in. */
  rollsUp?: string;
  load: (params: Params) => Promise<Share[]>;
};

const REPORTS = "/api/companies/{companyId}/costs";

async function named<Row extends Total>(
  request: Parameters<typeof ok<Row[]>>[0],
  name: (row: Row) => Pick<Share, "id" | "label" | "note">,
): Promise<Share[]> {
  return (await ok(request)).map((row) => ({ ...row, ...name(row) }));
}

const joined = (...parts: (string | null | false)[]) => parts.filter(Boolean).join(" · ");

const TABLE = {
  agent: {
    label: "Agent",
    narrows: "agentId",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-agent`, { params }), (row) => ({ id: row.agentId, label: row.agentName })),
  },
  team: {
    label: "Team",
    narrows: "teamId",
    rollsUp: "everyone who reported to the agent at the time",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-team`, { params }), (row) => ({ id: row.agentId, label: row.agentName })),
  },
  project: {
    label: "Project",
    narrows: "projectId",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-project`, { params }), (row) => ({
        id: row.projectId,
        label: row.projectName ?? "No project",
      })),
  },
  goal: {
    label: "Goal",
    narrows: "goalId",
    rollsUp: "the goals below",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-goal`, { params }), (row) => ({
        id: row.goalId,
        label: row.goalTitle ?? "No goal",
      })),
  },
  request: {
    label: "Request",
    narrows: "subtreeId",
    rollsUp: "a task's subtasks, and the work that was delegated from it",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-subtree`, { params }), (row) => ({
        id: row.issueId,
        label: row.issueTitle ?? "No task",
        note: joined(row.issueIdentifier, row.requesterName && `asked for by ${row.requesterName}`),
      })),
  },
  task: {
    label: "Task",
    narrows: "issueId",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-issue`, { params }), (row) => ({
        id: row.issueId,
        label: row.issueTitle ?? "No task",
        note: joined(row.issueIdentifier),
      })),
  },
  run: {
    label: "Run",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-run`, { params }), (row) => ({
        id: row.runId,
        label: row.agentName ? runLabel(row) : "No run",
        note: joined(
          row.startedAt && new Date(row.startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
          row.runStatus === "failed" && "failed",
          row.runStatus === "timed_out" && "timed out",
        ),
      })),
  },
  model: {
    label: "Model",
    narrows: "model",
    load: (params) => named(api.GET(`${REPORTS}/by-model`, { params }), ({ model }) => ({ id: model, label: model })),
  },
  provider: {
    label: "Provider",
    narrows: "provider",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-provider-total`, { params }), ({ provider }) => ({ id: provider, label: provider })),
  },
  code: {
    label: "Billing code",
    narrows: "billingCode",
    rollsUp: "work that was delegated under other codes",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-billing-code`, { params }), (row) => ({
        id: row.billingCode || null,
        label: row.billingCode || "No billing code",
      })),
  },
  requester: {
    label: "Asked by",
    narrows: "requesterAgentId",
    load: (params) =>
      named(api.GET(`${REPORTS}/by-requester`, { params }), (row) => ({
        id: row.requesterAgentId,
        label: row.requesterName ?? "No agent",
        note: joined(row.delegatedMicros > 0 && `${dollars(row.delegatedMicros)} spent by others`),
      })),
  },
} satisfies Record<string, Breakdown>;

export type By = keyof typeof TABLE;
export const BREAKDOWNS: Record<By, Breakdown> = TABLE;

export function runLabel(run: { agentName: string | null; issueIdentifier: string | null }) {
  return run.agentName + (run.issueIdentifier ? ` on ${run.issueIdentifier}` : "");
}
