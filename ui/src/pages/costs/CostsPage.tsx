import { useNavigate } from "@tanstack/react-router";
import { Download, Plus } from "lucide-react";
import { useState } from "react";
import { useCompany } from "@/api/company";
import { Only } from "@/api/rights";
import { Button, buttonClass } from "@/design/Button";
import { Select } from "@/design/Form";
import { Page, Section, ViewSwitch } from "@/design/Page";
import { usePaths } from "@/lib/paths";
import { useUrlState } from "@/lib/url";
import { AddCostDialog } from "./AddCostDialog";
import { sumOf } from "./amounts";
import { BREAKDOWNS, type By } from "./breakdowns";
import { Entries, ENTRY_SORTS } from "./Entries";
import { NARROWERS, Narrowing, type Narrower } from "./Narrowing";
import { Outcomes, UnusualRuns } from "./Outcomes";
import { Overview } from "./Overview";
import { PeriodPicker } from "./PeriodPicker";
import { periodNamed } from "./periods";
import { useDailyCosts, type CostFilter } from "./queries";
import { Shares } from "./Shares";

type View = By | "entries" | "unusual";

const VIEWS: { value: View; label: string }[] = [
  ...Object.entries(BREAKDOWNS).map(([value, { label }]) => ({ value: value as By, label })),
  { value: "entries", label: "Entries" },
  { value: "unusual", label: "Unusual" },
];

const BELOW: Partial<Record<By, View>> = { team: "agent", provider: "model", task: "run" };

export default function CostsPage() {
  const company = useCompany();
  const paths = usePaths();
  const navigate = useNavigate();
  const [now] = useState(() => new Date());
  const [adding, setAdding] = useState(false);
  const [url, setUrl] = useUrlState<"period" | "by" | "only" | Narrower>();
  const view = VIEWS.find(({ value }) => value === url.by)?.value ?? "agent";
  const period = periodNamed(url.period, now);
  const narrowedBy = (Object.keys(NARROWERS) as Narrower[]).filter((name) => url[name]);
  const narrowing = Object.fromEntries(narrowedBy.map((name) => [name, url[name]]));
  const filter: CostFilter = { from: period.from, to: period.to, ...narrowing };
  const listed = { ...filter, ...(view === "entries" && ENTRY_SORTS.find(({ value }) => value === url.only)?.only) };
  const { costMicros: total, eventCount } = sumOf(useDailyCosts(filter).data ?? []);

  // A new entry in the history, so that Back goes up a level.
  const go = (change: typeof url) => void navigate({ to: ".", search: { ...url, ...change } });

  function drillInto(by: By, id: string) {
    const narrows = BREAKDOWNS[by].narrows;
    if (narrows) go({ [narrows]: id, by: BELOW[by] ?? "task" });
    else void navigate({ to: paths.run(id) });
  }

  const csv = `/api/companies/${company.id}/costs/export?${new URLSearchParams(listed as Record<string, string>)}`;
  const actions = (
    <>
      <a href={csv} download className={buttonClass("quiet")}>
        <Download size={14} />
        Export CSV
      </a>
      <Only least="admin">
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add cost
        </Button>
      </Only>
    </>
  );
  const toolbar = (
    <>
      <PeriodPicker period={period} onChange={(name) => setUrl({ period: name })} />
      {narrowedBy.map((name) => (
        <Narrowing key={name} by={name} value={url[name]!} onClear={() => setUrl({ [name]: "" })} />
      ))}
    </>
  );

  return (
    <Page title="Costs" actions={actions} toolbar={toolbar}>
      <div className="space-y-3">
        <Overview filter={filter} days={period.days} isWholeMonth={!narrowedBy.length && period.name === "month"} />
        {eventCount > 0 && (
          <Outcomes
            filter={filter}
            total={total}
            onShowFailed={() => go({ failedRuns: "true", by: "run" })}
            onShowUnusual={() => go({ by: "unusual" })}
          />
        )}
      </div>
      <Section title="Where it went">
        <div className="space-y-2">
          <ViewSwitch
            label="Group by"
            value={view}
            choices={VIEWS.filter(({ value }) => value !== "unusual" || value === view)}
            onChange={(by) => setUrl({ by })}
          />
          {view === "entries" ? (
            <>
              <Select
                aria-label="Which entries"
                className="w-auto!"
                none="All entries"
                choices={ENTRY_SORTS}
                value={url.only ?? ""}
                onChange={(event) => setUrl({ only: event.target.value })}
              />
              <Entries filter={listed} />
            </>
          ) : view === "unusual" ? (
            <UnusualRuns filter={filter} />
          ) : (
            <Shares by={view} filter={filter} total={total} onPick={(id) => drillInto(view, id)} />
          )}
        </div>
      </Section>
      {adding && <AddCostDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
