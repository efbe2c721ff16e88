import { IncidentRow } from "@/pages/budgets/IncidentRow";
import { useBudgets } from "@/pages/budgets/queries";

/** The spent budgets that pause an agent, each with the ways to go on. */
export function OutOfBudget({ agentId }: { agentId: string }) {
  const { policies = [], incidents = [] } = useBudgets({ agentId }).data ?? {};
  const spent = new Set(policies.filter(({ paused }) => paused).map(({ policyId }) => policyId));
  return (
    <ul className="divide-y rounded-lg border bg-sunken empty:hidden">
      {incidents
        .filter(({ policyId }) => spent.has(policyId))
        .map((incident) => (
          <IncidentRow key={incident.id} incident={incident} />
        ))}
    </ul>
  );
}
