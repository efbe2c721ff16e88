import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Loaded } from "@/design/States";
import { SpendCaveats } from "@/domain/Spend";
import { dollars, percent } from "@/lib/format";
import { costOf, known, sumOf, tokensByKind } from "./amounts";
import { BurnDown, Outlook } from "./BurnDown";
import { DailyChart } from "./DailyChart";
import { LIVE, useDailyCosts, type CostFilter } from "./queries";

type Props = {
  filter: CostFilter;
  days: string[];
  /** This month and not narrowed, which is what the company's budget is about. */
  isWholeMonth: boolean;
};

export function Overview({ filter, days, isWholeMonth }: Props) {
  const daily = useDailyCosts(filter);
  const forecast = useLiveQuery(
    ["cost-forecast"],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/forecast", { params: { path } })),
    { ...LIVE, enabled: isWholeMonth },
  );
  const month = isWholeMonth ? forecast.data : undefined;
  const budget = month?.budgetMicros ?? 0;
  // The days add up to the total, which spares the server another pass over the ledger.
  const total = sumOf(daily.data ?? []);
  return (
    <section aria-label="Total" className="card space-y-4 p-4">
      <Loaded query={daily}>
        {(spend) => (
          <>
            <div className="space-y-1.5">
              <p className="text-muted">
                <span className="mr-2 text-2xl font-semibold text-ink tabular-nums">{costOf(total)}</span>
                {budget > 0 && `${percent(total.costMicros, budget)}% of the ${dollars(budget)} budget`}
              </p>
              {month && <Outlook month={month} />}
              {total.eventCount > 0 && (
                <p className="text-xs text-muted">
                  Billed {known(total.billedMicros)} · List price {known(total.listMicros)}
                  {tokensByKind(total) && ` · Tokens: ${tokensByKind(total)}`}
                </p>
              )}
              <SpendCaveats {...total} />
            </div>
            <div className="grid gap-x-8 gap-y-4 md:auto-cols-fr md:grid-flow-col">
              {month && budget > 0 && <BurnDown month={month} />}
              <DailyChart days={days} spend={spend} />
            </div>
          </>
        )}
      </Loaded>
    </section>
  );
}
