import { Link } from "@tanstack/react-router";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Badge } from "@/design/Marks";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { counted, dollars, percent } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { costOf, type Total } from "./amounts";
import { runLabel } from "./breakdowns";
import type { CostFilter } from "./queries";

const SHOWN = 100;
const LIVE = { on: ["cost", "run", "issue"], keepPrevious: true } as const;

function useUnusualRuns(filter: CostFilter) {
  const query = { ...filter, limit: SHOWN };
  return useLiveQuery(
    ["unusual-runs", filter],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/unusual-runs", { params: { path, query } })),
    { ...LIVE, on: ["cost"] },
  );
}

/** What a cost leaves out: use of a subscription, and calls with no price. */
function leftOut({ costMicros, listMicros, unpricedEvents }: Total) {
  const listed = listMicros && listMicros > costMicros ? `, ${dollars(listMicros)} in all at list price` : "";
  return listed + (unpricedEvents ? `, ${counted(unpricedEvents, "call")} unpriced` : "");
}

type Props = { filter: CostFilter; total: number; onShowFailed: () => void; onShowUnusual: () => void };

/** What the spend came to, in three figures. */
export function Outcomes({ filter, total, onShowFailed, onShowUnusual }: Props) {
  const outcomes = useLiveQuery(
    ["cost-outcomes", filter],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/outcomes", { params: { path, query: filter } })),
    LIVE,
  );
  return (
    <section aria-label="Outcomes" className="card flex overflow-hidden max-md:flex-col max-md:divide-y md:divide-x">
      <Loaded query={outcomes}>
        {({ finishedTasks: done, failedRuns: failed, unusualRunCount }) => (
          <>
            <Figure
              label="Per finished task"
              value={done.meanMicros === null ? (done.taskCount ? "Unpriced" : "None") : dollars(done.meanMicros)}
              note={
                counted(done.taskCount, "task") +
                (done.medianMicros === null ? "" : `, median ${dollars(done.medianMicros)}`) +
                leftOut(done)
              }
            />
            <Figure
              label="On failed runs"
              value={costOf(failed)}
              note={`${counted(failed.runCount, "run")}, ${percent(failed.costMicros, total) || (failed.costMicros ? "under 1" : 0)}% of the total${leftOut(failed)}`}
              onClick={failed.runCount ? onShowFailed : undefined}
            />
            <Figure
              label="Unusual runs"
              value={unusualRunCount ? unusualRunCount.toLocaleString("en-US") : "None"}
              note="Far above their agent's usual"
              onClick={unusualRunCount ? onShowUnusual : undefined}
            />
          </>
        )}
      </Loaded>
    </section>
  );
}

function Figure({
  label,
  value,
  note,
  onClick,
}: Record<"label" | "value" | "note", string> & { onClick?: () => void }) {
  const Tag = onClick ? "button" : "div";
  return (
    <Tag
      onClick={onClick}
      className={`grid flex-1 grid-cols-[1fr_auto] content-start gap-x-2 px-4 py-2.5 text-left -outline-offset-2 ${onClick ? "hover:bg-hover" : ""}`}
    >
      <span>{label}</span>
      <span className="row-span-2 self-center text-base font-semibold tabular-nums">{value}</span>
      <span className="text-xs text-muted">{note}</span>
    </Tag>
  );
}

export function UnusualRuns({ filter }: { filter: CostFilter }) {
  const paths = usePaths();
  return (
    <div className="card overflow-hidden">
      <Loaded query={useUnusualRuns(filter)}>
        {(runs) => (
          <ul className="divide-y">
            {runs.map((run) => (
              <li key={run.runId}>
                <Link to={paths.run(run.runId)} className="row hover:bg-hover">
                  <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
                    <span className="max-w-full truncate font-medium">{runLabel(run)}</span>
                    <Badge tone="warn">
                      {run.timesUsual}× the usual {dollars(run.usualMicros)}
                    </Badge>
                  </span>
                  <Ago time={run.startedAt} />
                  <span className="min-w-18 text-right font-medium tabular-nums">{dollars(run.runMicros)}</span>
                </Link>
              </li>
            ))}
            {runs.length === SHOWN && <li className="row text-muted">These are the {SHOWN} furthest above.</li>}
            {!runs.length && <li className="row text-muted">No run was far above its agent's usual.</li>}
          </ul>
        )}
      </Loaded>
    </div>
  );
}
