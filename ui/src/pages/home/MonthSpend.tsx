import { Link } from "@tanstack/react-router";
import { useCompany } from "@/api/company";
import { useAgents } from "@/api/queries";
import { AgentLink } from "@/domain/AgentMarks";
import { BudgetMeter, SpendCaveats, spendInWords } from "@/domain/Spend";
import { dollars, percent } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { useCostSummary } from "@/pages/costs/queries";

const AGENTS_SHOWN = 5;

export function MonthSpend() {
  const company = useCompany();
  const paths = usePaths();
  const summary = useCostSummary({}).data;
  const spenders = (useAgents().data ?? [])
    .filter((agent) => agent.spentMonthlyMicros > 0)
    .sort((a, b) => b.spentMonthlyMicros - a.spentMonthlyMicros);
  const { spentMonthlyMicros: spent, budgetMonthlyMicros: budget } = company;
  return (
    <div className="card divide-y">
      <div className="space-y-2 p-4">
        <p className="text-muted">
          <span className="mr-2 text-2xl font-semibold text-ink tabular-nums">{dollars(spent)}</span>
          {budget > 0 && `${percent(spent, budget)}% of the ${dollars(budget)} budget`}
        </p>
        {budget ? (
          <BudgetMeter of={company} />
        ) : (
          <p className="text-muted">
            The company has no monthly budget.{" "}
            <Link to={paths.budgets} className="text-accent underline">
              Set one
            </Link>
          </p>
        )}
        {summary && <SpendCaveats {...summary} />}
      </div>
      {spenders.slice(0, AGENTS_SHOWN).map((agent) => (
        <div key={agent.id} className="row px-4">
          <AgentLink {...agent} />
          <span className="ml-auto shrink-0 text-xs text-muted tabular-nums">{spendInWords(agent)}</span>
          <BudgetMeter of={agent} className="w-12 shrink-0" />
        </div>
      ))}
    </div>
  );
}
