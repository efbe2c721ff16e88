import { useNavigate } from "@tanstack/react-router";
import { X } from "lucide-react";
import { useState } from "react";
import { useCompany } from "@/api/company";
import { useLiveQuery } from "@/api/queries";
import { Button } from "@/design/Button";
import { Select } from "@/design/Form";
import { Page, Section, ViewSwitch } from "@/design/Page";
import { Loaded } from "@/design/States";
import { BudgetMeter, SpendCaveats } from "@/domain/Spend";
import { dollars, percent } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { useUrlState } from "@/lib/url";
import { BREAKDOWNS, type By, type Share } from "./breakdowns";
import { DailyChart } from "./DailyChart";
import { periodNamed, PERIODS } from "./periods";
import { LIVE, useCostSummary, useDailyCosts, type CostFilter } from "./queries";
import { Shares } from "./Shares";

const SHOWN = 100;
const VIEWS = Object.keys(BREAKDOWNS) as By[];

function useShares(by: By, filter: CostFilter, keepPrevious: boolean) {
  return useLiveQuery<Share[]>(
    ["cost-shares", by, filter],
    (path) => BREAKDOWNS[by].load({ path, query: { ...filter, limit: SHOWN } }),
    { ...LIVE, keepPrevious },
  );
}

export default function CostsPage() {
  const company = useCompany();
  const paths = usePaths();
  const navigate = useNavigate();
  const [now] = useState(() => new Date());
  const [url, setUrl] = useUrlState<"period" | "by" | keyof CostFilter>();
  const by = VIEWS.find((view) => view === url.by) ?? "agent";
  const { days, from, to } = periodNamed(url.period, now);
  const filter = { from, to, agentId: url.agentId, projectId: url.projectId, model: url.model, issueId: url.issueId };
  const narrowedBy = VIEWS.filter((view) => BREAKDOWNS[view].narrows && url[BREAKDOWNS[view].narrows]);
  const summary = useCostSummary(filter);
  const daily = useDailyCosts(filter);
  const shares = useShares(by, filter, false);
  const againstBudget = !narrowedBy.length && (url.period ?? "month") === "month" && company.budgetMonthlyMicros > 0;

  function drillInto(id: string) {
    const narrows = BREAKDOWNS[by].narrows;
    if (!narrows) return void navigate({ to: paths.run(id) });
    // A new entry in the history, so that Back goes up a level.
    void navigate({ to: ".", search: { ...url, [narrows]: id, by: by === "task" ? "run" : "task" } });
  }

  const toolbar = (
    <>
      <Select
        aria-label="Period"
        className="w-auto!"
        choices={PERIODS}
        value={url.period ?? "month"}
        onChange={(event) => setUrl({ period: event.target.value })}
      />
      {narrowedBy.map((view) => (
        <Narrowing key={view} by={view} filter={filter} onClear={() => setUrl({ [BREAKDOWNS[view].narrows!]: "" })} />
      ))}
    </>
  );

  return (
    <Page title="Costs" toolbar={toolbar}>
      <section aria-label="Total" className="card space-y-4 p-4">
        <Loaded query={summary}>
          {(total) => (
            <div className="space-y-2">
              <p className="text-muted">
                <span className="mr-2 text-2xl font-semibold text-ink tabular-nums">{dollars(total.spendMicros)}</span>
                {againstBudget &&
                  `${percent(total.spendMicros, total.budgetMicros)}% of the ${dollars(total.budgetMicros)} budget`}
              </p>
              {againstBudget && <BudgetMeter of={company} />}
              <SpendCaveats {...total} />
            </div>
          )}
        </Loaded>
        <Loaded query={daily}>{(spend) => <DailyChart days={days} spend={spend} />}</Loaded>
      </section>
      <Section title="Where it went">
        <ViewSwitch
          label="Group by"
          value={by}
          choices={VIEWS.map((value) => ({ value, label: BREAKDOWNS[value].label }))}
          onChange={(view) => setUrl({ by: view })}
        />
        <div className="card mt-2 overflow-hidden">
          <Loaded query={shares}>
            {(rows) => <Shares shares={rows} total={summary.data?.spendMicros ?? 0} onPick={drillInto} />}
          </Loaded>
        </div>
        {shares.data?.length === SHOWN && <p className="mt-2 text-muted">These are the {SHOWN} largest.</p>}
      </Section>
    </Page>
  );
}

/** An active filter. Its name is the one row of its own breakdown, so an address need hold only the id. */
function Narrowing({ by, filter, onClear }: { by: By; filter: CostFilter; onClear: () => void }) {
  const { label, narrows } = BREAKDOWNS[by];
  const name = useShares(by, { from: "1970-01-01T00:00:00Z", [narrows!]: filter[narrows!] }, true).data?.[0]?.label;
  return (
    <Button onClick={onClear} title="Remove this filter" className="max-w-full">
      <span className="truncate">{name ? `${label}: ${name}` : `One ${label.toLowerCase()}`}</span>
      <X size={14} className="shrink-0" />
    </Button>
  );
}
