import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { paths } from "@/api/schema";

/** A period, and what to narrow to. With no period the server takes the current month. */
export type CostFilter = NonNullable<paths["/api/companies/{companyId}/costs/summary"]["get"]["parameters"]["query"]>;

export const LIVE = { on: ["cost", "budget"], keepPrevious: true } as const;

export function useCostSummary(query: CostFilter) {
  return useLiveQuery(
    ["cost-summary", query],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/summary", { params: { path, query } })),
    LIVE,
  );
}

export function useDailyCosts(filter: CostFilter) {
  return useLiveQuery(
    ["cost-days", filter],
    (path) =>
      allPages((page) =>
        ok(api.GET("/api/companies/{companyId}/costs/by-day", { params: { path, query: { ...filter, ...page } } })),
      ),
    LIVE,
  );
}
