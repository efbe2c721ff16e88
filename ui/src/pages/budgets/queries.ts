import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { hasLimit, type Policy } from "./amounts";

type Narrowing = { scopeType?: Policy["scopeType"]; /** All that cover this agent. */ agentId?: string };

/** The budgets that have a limit, and all the incidents that still stand. */
export function useBudgets(narrowing: Narrowing = {}) {
  return useLiveQuery(
    ["budgets", narrowing],
    async (path) => {
      const policies: Policy[] = [];
      for (;;) {
        const params = { path, query: { ...narrowing, limit: PAGE_LIMIT, offset: policies.length } };
        const page = await ok(api.GET("/api/companies/{companyId}/budgets/overview", { params }));
        policies.push(...page.policies);
        if (page.policies.length < PAGE_LIMIT)
          return { policies: policies.filter(hasLimit), incidents: [...page.activeIncidents, ...page.keptPaused] };
      }
    },
    // Runs hold part of a budget, and the rest name it.
    { on: ["budget", "cost", "run", "agent", "project", "goal", "company"] },
  );
}

export function setPolicy(companyId: string, body: Schemas["PolicyChange"]) {
  return ok(api.POST("/api/companies/{companyId}/budgets/policies", { params: { path: { companyId } }, body }));
}

export function removePolicy({ companyId, policyId }: Policy) {
  const params = { path: { companyId, policyId } };
  return ok(api.DELETE("/api/companies/{companyId}/budgets/policies/{policyId}", { params }));
}

export function resolveIncident(companyId: string, incidentId: string, body: Schemas["Resolution"]) {
  const params = { path: { companyId, incidentId } };
  return ok(api.POST("/api/companies/{companyId}/budget-incidents/{incidentId}/resolve", { params, body }));
}
