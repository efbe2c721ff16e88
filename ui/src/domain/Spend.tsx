import { Meter } from "@/design/Marks";
import { dollars, percent } from "@/lib/format";

type Monthly = { spentMonthlyMicros: number; budgetMonthlyMicros: number };

const WARNING_PERCENT = 80;

export function spendInWords({ spentMonthlyMicros: spent, budgetMonthlyMicros: budget }: Monthly) {
  return budget ? `${dollars(spent)} of ${dollars(budget)}` : `${dollars(spent)}, no limit`;
}

/** How much of this month's budget an agent or a company has used. */
export function BudgetMeter({ of, className }: { of: Monthly; className?: string }) {
  const used = percent(of.spentMonthlyMicros, of.budgetMonthlyMicros);
  return (
    <Meter
      label="Budget used"
      value={of.budgetMonthlyMicros && of.spentMonthlyMicros}
      max={of.budgetMonthlyMicros}
      tone={used >= 100 ? "bad" : used >= WARNING_PERCENT ? "warn" : "accent"}
      className={className}
    />
  );
}

/** Goes wherever a total is shown that may not be all real money. */
export function SpendCaveats({
  simulatedMicros,
  unpricedEvents,
  estimatedMicros,
  costMicros = 0,
  listMicros,
}: {
  simulatedMicros: number;
  unpricedEvents?: number;
  estimatedMicros?: number;
  costMicros?: number;
  listMicros?: number | null;
}) {
  const listed = listMicros && listMicros > costMicros ? listMicros : 0;
  if (!simulatedMicros && !unpricedEvents && !estimatedMicros && !listed) return null;
  return (
    <p className="text-xs text-muted">
      {listed > 0 && `At list price, which counts use of a subscription, it is ${dollars(listed)}. `}
      {simulatedMicros > 0 && `${dollars(simulatedMicros)} of this is simulated: nobody was paid for it. `}
      {!!estimatedMicros && `${dollars(estimatedMicros)} of this is estimated. `}
      {!!unpricedEvents && `Calls with no known price are not counted (${unpricedEvents}). Set one under Models.`}
    </p>
  );
}
