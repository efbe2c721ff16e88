import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSettled } from "@/lib/debounce";
import { COMPANIES_KEY, type Topic } from "./cache";
import { allPages, api, ok } from "./client";
import { useCompany } from "./company";
import type { Agent } from "./types";

type Options = {
  /** What can change the answer. The query is fetched again when the activity log mentions one of these. */
  on: readonly Topic[];
  /** Only when the entry is about this issue or run. */
  about?: string;
  enabled?: boolean;
  /** Show the last answer while one for a new key loads. */
  keepPrevious?: boolean;
};

/** A query within the current company that stays fresh by itself. `fetch` is given the company's path parameter. */
export function useLiveQuery<T>(key: unknown[], fetch: (path: { companyId: string }) => Promise<T>, options: Options) {
  const companyId = useCompany().id;
  return useQuery({
    queryKey: [companyId, ...key],
    queryFn: () => fetch({ companyId }),
    meta: { on: options.on, about: options.about },
    enabled: options.enabled,
    placeholderData: options.keepPrevious ? keepPreviousData : undefined,
  });
}

export function useCompanies() {
  return useQuery({
    queryKey: COMPANIES_KEY,
    queryFn: () => allPages((query) => ok(api.GET("/api/companies", { params: { query } }))),
    meta: { on: ["company", "budget", "cost", "person"] },
  });
}

/** Terminated agents too, since history names them. See `employed`. */
export function useAgents() {
  return useLiveQuery(
    ["agents"],
    (path) =>
      allPages((page) =>
        ok(
          api.GET("/api/companies/{companyId}/agents", {
            params: { path, query: { ...page, includeTerminated: true } },
          }),
        ),
      ),
    { on: ["agent", "run", "cost", "budget", "company"] },
  );
}

/** Those who can be given work or reports. */
export function employed(agents: Agent[] | undefined) {
  return agents?.filter((agent) => agent.status !== "terminated" && agent.status !== "pending_approval") ?? [];
}

const indexes = new WeakMap<Agent[], Map<string, Agent>>();

/** Looks an agent up by id. */
export function useAgentLookup(): (id: string | null | undefined) => Agent | undefined {
  const agents = useAgents().data;
  return (id) => {
    if (!agents || !id) return undefined;
    if (!indexes.has(agents)) indexes.set(agents, new Map(agents.map((agent) => [agent.id, agent])));
    return indexes.get(agents)?.get(id);
  };
}

export function useGoals(enabled = true) {
  return useLiveQuery(
    ["goals"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/goals", { params: { path, query } }))),
    { on: ["goal"], enabled },
  );
}

export function useProjects(enabled = true) {
  return useLiveQuery(
    ["projects"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/projects", { params: { path, query } }))),
    { on: ["project", "goal"], enabled },
  );
}

/** Queued and running, newest first. */
export function useLiveRuns() {
  return useLiveQuery(
    ["live-runs"],
    (path) => ok(api.GET("/api/companies/{companyId}/live-runs", { params: { path } })),
    { on: ["run", "cost"] },
  );
}

export const INBOX_LIMIT = 200;

/** The inbox, the holds, the people and the instance's pause. Every page has it. */
export function useAttention() {
  const query = { limit: INBOX_LIMIT };
  return useLiveQuery(
    ["attention"],
    (path) => ok(api.GET("/api/companies/{companyId}/attention", { params: { path, query } })),
    { on: ["issue", "run", "agent", "budget", "cost", "company", "person", "approval", "routine", "channel"] },
  );
}

/** The tasks most recently touched that contain some text. */
export function useTaskSearch(text: string, enabled = true) {
  const query = { q: useSettled(text.trim()), limit: 20, sortField: "updated" as const };
  return useLiveQuery(
    ["task-search", query.q],
    (path) => ok(api.GET("/api/companies/{companyId}/issues", { params: { path, query } })),
    { on: ["issue"], enabled, keepPrevious: true },
  );
}

/** Who can be chosen in a field. Its present value stays on offer, so that saving does not silently clear it. */
export function choosable(agents: Agent[] | undefined, chosenId: string | null | undefined) {
  const able = new Set(employed(agents));
  return agents?.filter((agent) => able.has(agent) || agent.id === chosenId) ?? [];
}
