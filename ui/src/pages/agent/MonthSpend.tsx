import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Agent } from "@/api/types";
import { BudgetMeter, SpendCaveats, spendInWords } from "@/domain/Spend";

export function MonthSpend({ agent }: { agent: Agent }) {
  const query = { agentId: agent.id };
  const summary = useLiveQuery(
    ["agent-spend", agent.id],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/summary", { params: { path, query } })),
    { on: ["cost"] },
  ).data;
  return (
    <div className="card space-y-2 p-4">
      <p className="text-muted">Spent this month</p>
      <p className="text-lg font-semibold tabular-nums">{spendInWords(agent)}</p>
      {agent.budgetMonthlyMicros > 0 && <BudgetMeter of={agent} />}
      {summary && <SpendCaveats {...summary} />}
    </div>
  );
}
