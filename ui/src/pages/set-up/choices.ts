import type { Schemas } from "@/api/types";

export type SetUp = Schemas["SetUp"];
export type Awaiting = Schemas["AwaitingAgent"];

/** As typed. What is empty is not chosen. The budget is in dollars. */
export type Typed = { runtime: string; model: string; account: string; budget: string };
export type ForAll = Typed & { keepsRuntimes: boolean; keepsBudgets: boolean };

export const NOTHING: Typed = { runtime: "", model: "", account: "", budget: "" };

const centsOf = (budget: string) => (budget ? Math.round(Number(budget) * 100) : null);

/** What an agent will get: its own choice, then its package's suggestion if that is kept, then the choice for all. */
export function choiceFor(agent: Awaiting, all: ForAll, own: Typed = NOTHING) {
  const adapterType = own.runtime || (all.keepsRuntimes && agent.adapterType) || all.runtime;
  // A model and an account belong to one runtime.
  const shared = adapterType === all.runtime ? all : NOTHING;
  const suggested = adapterType === agent.adapterType ? agent.model : null;
  return {
    adapterType,
    model: own.model.trim() || shared.model.trim() || suggested,
    modelAccountId: own.account || shared.account || null,
    budgetMonthlyCents:
      centsOf(own.budget) ?? (all.keepsBudgets ? agent.budgetMonthlyCents : null) ?? centsOf(all.budget),
  };
}

export function mostSuggested(agents: Awaiting[]) {
  const counts = new Map<string, number>();
  for (const { adapterType } of agents) if (adapterType) counts.set(adapterType, (counts.get(adapterType) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}
