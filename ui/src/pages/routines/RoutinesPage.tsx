import { Link } from "@tanstack/react-router";
import { CalendarClock, Plus } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAgentLookup } from "@/api/queries";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { At } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { Result, RoutineState } from "./marks";
import { triggerInWords, useRoutines, type Routine } from "./queries";

const RoutineDialog = lazy(() => import("./RoutineDialog"));

export default function RoutinesPage() {
  const routines = useRoutines();
  const [adding, setAdding] = useState(false);
  const create = (
    <Only least="member">
      <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
        New routine
      </Button>
    </Only>
  );
  return (
    <Page title="Routines" actions={create}>
      <Loaded query={routines}>
        {(all) => {
          const archived = all.filter(({ status }) => status === "archived");
          return (
            <>
              {all.length > archived.length ? (
                <List routines={all.filter(({ status }) => status !== "archived")} />
              ) : (
                <Empty icon={CalendarClock} title="There are no routines">
                  A routine makes the same task again: on a schedule, when a webhook is called, or when you ask.
                </Empty>
              )}
              {archived.length > 0 && (
                <Section title="Archived">
                  <List routines={archived} />
                </Section>
              )}
            </>
          );
        }}
      </Loaded>
      <Suspense>{adding && <RoutineDialog onClose={() => setAdding(false)} />}</Suspense>
    </Page>
  );
}

function List({ routines }: { routines: Routine[] }) {
  const paths = usePaths();
  const agentOf = useAgentLookup();
  return (
    <ul className="card divide-y">
      {routines.map((routine) => {
        const when = routine.triggers.filter(({ enabled }) => enabled).map(triggerInWords);
        const [next] = routine.triggers.flatMap(({ nextRunAt }) => nextRunAt ?? []).sort();
        const assignee = agentOf(routine.assigneeAgentId)?.name ?? "No assignee";
        return (
          <li key={routine.id} className="flex flex-wrap items-center gap-x-4 gap-y-1 px-3 py-2">
            <div className="min-w-0 flex-1 basis-64">
              <Link to={paths.routine(routine.id)} className="link block truncate">
                {routine.title}
              </Link>
              <p className="line-clamp-2 text-xs text-muted">
                {[assignee, ...(when.length ? when : ["Only when asked"])].join(" · ")}
              </p>
            </div>
            {next && (
              <span className="text-xs text-muted">
                Next <At time={next} />
              </span>
            )}
            {routine.lastRun && <Result firing={routine.lastRun} />}
            {routine.status === "paused" && <RoutineState status="paused" />}
          </li>
        );
      })}
    </ul>
  );
}
