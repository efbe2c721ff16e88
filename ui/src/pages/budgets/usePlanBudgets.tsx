import { Gauge } from "lucide-react";
import { Only } from "@/api/rights";
import { IconButton } from "@/design/Button";
import { BudgetChips } from "./marks";
import { useBudgets } from "./queries";
import { useBudgetDialog } from "./useBudgetDialog";
import type { Policy } from "./amounts";

/** What the rows of goals or projects show of their budgets, and the one dialog that they share. */
export function usePlanBudgets(scopeType: "goal" | "project") {
  const policies = useBudgets({ scopeType }).data?.policies ?? [];
  const { open, dialog } = useBudgetDialog(policies);
  const byScope = new Map<string, Policy[]>();
  for (const policy of policies) byScope.set(policy.scopeId, [...(byScope.get(policy.scopeId) ?? []), policy]);
  return {
    dialog,
    chips(id: string) {
      const own = byScope.get(id);
      return own && <BudgetChips policies={own} onEdit={(policy) => open({ policy })} />;
    },
    addButton: (scopeId: string, scopeName: string) => (
      <Only least="admin">
        <IconButton
          label={`Add a budget to ${scopeName}`}
          icon={Gauge}
          onClick={() => open({ scope: { scopeType, scopeId, scopeName } })}
        />
      </Only>
    ),
  };
}
