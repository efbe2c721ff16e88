import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import type { CostFilter } from "./queries";

export type Share = Pick<
  Schemas["RunSpend"],
  "costMicros" | "inputTokens" | "cachedInputTokens" | "cacheWriteTokens" | "outputTokens"
> & {
  /** Null for what belongs to no task, project or run. */
  id: string | null;
  label: string;
  note?: string;
};

type Params = { path: { companyId: string }; query: CostFilter & { limit: number } };

type Breakdown = {
  label: string;
  /** The filter that a row narrows to. A run has none: its row leads to its page. */
  narrows?: keyof CostFilter;
  load: (params: Params) => Promise<Share[]>;
};

/** In the order in which one drills down. */
export const BREAKDOWNS = {
  agent: {
    label: "Agent",
    narrows: "agentId",
    load: async (params) =>
      (await ok(api.GET("/api/companies/{companyId}/costs/by-agent", { params }))).map((row) => ({
        ...row,
        id: row.agentId,
        label: row.agentName,
      })),
  },
  project: {
    label: "Project",
    narrows: "projectId",
    load: async (params) =>
      (await ok(api.GET("/api/companies/{companyId}/costs/by-project", { params }))).map((row) => ({
        ...row,
        id: row.projectId,
        label: row.projectName ?? "No project",
      })),
  },
  model: {
    label: "Model",
    narrows: "model",
    load: async (params) =>
      (await ok(api.GET("/api/companies/{companyId}/costs/by-provider", { params }))).map((row) => ({
        ...row,
        id: row.model,
        label: row.model,
        note:
          row.billingType === "subscription_included" ? `${row.provider}, subscription at list price` : row.provider,
      })),
  },
  task: {
    label: "Task",
    narrows: "issueId",
    load: async (params) =>
      (await ok(api.GET("/api/companies/{companyId}/costs/by-issue", { params }))).map((row) => ({
        ...row,
        id: row.issueId,
        label: row.issueTitle ?? "No task",
        note: row.issueIdentifier ?? undefined,
      })),
  },
  run: {
    label: "Run",
    narrows: undefined,
    load: async (params) =>
      (await ok(api.GET("/api/companies/{companyId}/costs/by-run", { params }))).map((row) => ({
        ...row,
        id: row.runId,
        label: row.agentName ? row.agentName + (row.issueIdentifier ? ` on ${row.issueIdentifier}` : "") : "No run",
        note: row.startedAt
          ? new Date(row.startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
          : undefined,
      })),
  },
} satisfies Record<string, Breakdown>;

export type By = keyof typeof BREAKDOWNS;
