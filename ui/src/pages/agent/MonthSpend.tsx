import type { ReactNode } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Agent } from "@/api/types";
import { boundOf } from "@/domain/bounds";
import { BudgetMeter, SpendCaveats, spendInWords } from "@/domain/Spend";

/** `children` go on from what is said of its bound. */
export function MonthSpend({ agent, children }: { agent: Agent; children: ReactNode }) {
  const bound = boundOf(agent);
  const query = { agentId: agent.id };
  const summary = useLiveQuery(
    ["agent-spend", agent.id],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/summary", { params: { path, query } })),
    { on: ["cost"] },
  ).data;
  return (
    <div className="card space-y-2 p-4">
      <p className="text-muted">Spent this month</p>
      <p className="text-lg font-semibold tabular-nums">
        {summary?.unpricedEvents && !agent.spentMonthlyMicros ? "Unpriced" : spendInWords(agent)}
      </p>
      {agent.budgetMonthlyMicros > 0 && <BudgetMeter of={agent} />}
      {summary && <SpendCaveats {...summary} />}
      {agent.status !== "terminated" && (
        <p className="border-t pt-2 text-xs text-muted">
          <span className="font-medium text-ink">{bound.name}.</span> {bound.means} {children}
        </p>
      )}
    </div>
  );
}
