import { Link } from "@tanstack/react-router";
import { Moon, Plus, UserPlus } from "lucide-react";
import type { ReactNode } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { employed, useAgents, useAttention, useLiveQuery, useLiveRuns } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Run } from "@/api/types";
import { useOpen } from "@/app/commands";
import { Button } from "@/design/Button";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { RunRow } from "@/domain/RunMarks";
import { usePaths } from "@/lib/paths";
import { InboxList } from "@/pages/inbox/InboxList";
import { Holds } from "./Holds";
import { MonthSpend } from "./MonthSpend";

const ITEMS_SHOWN = 4;
const RUNS_SHOWN = 8;

export default function HomePage() {
  const company = useCompany();
  const paths = usePaths();
  const open = useOpen();
  const attention = useAttention();
  const more = (attention.data?.inbox.length ?? 0) - ITEMS_SHOWN;
  const newTask = (
    <Only least="member">
      <Button look="primary" icon={Plus} onClick={() => open({ kind: "new-task" })}>
        New task
      </Button>
    </Only>
  );
  return (
    <Page title={company.name} actions={newTask}>
      <Section title="Needs you" aside={more > 0 && <More to={paths.inbox}>{more} more in the inbox</More>}>
        <Loaded query={attention}>{({ inbox }) => <InboxList items={inbox.slice(0, ITEMS_SHOWN)} tight />}</Loaded>
      </Section>
      <Holds />
      <div className="grid gap-7 lg:grid-cols-[3fr_2fr]">
        <Runs />
        <Section title="This month" aside={<More to={paths.costs}>All costs</More>}>
          <MonthSpend />
        </Section>
      </div>
    </Page>
  );
}

function More({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Link to={to} className="text-muted hover:text-ink hover:underline">
      {children}
    </Link>
  );
}

function Runs() {
  const live = useLiveRuns();
  const query = { limit: 5 };
  const latest = useLiveQuery(
    ["latest-runs"],
    (path) => ok(api.GET("/api/companies/{companyId}/heartbeat-runs", { params: { path, query } })),
    { on: ["run"] },
  );
  const finished = latest.data?.filter((run) => run.startedAt && run.finishedAt) ?? [];
  const running = live.data?.filter((run) => run.status !== "queued") ?? [];
  const queued = live.data?.filter((run) => run.status === "queued") ?? [];
  return (
    <div className="min-w-0 space-y-7">
      <Section title="Running now">
        <div className="card overflow-hidden">
          <Loaded query={live}>
            {() =>
              running.length ? <FirstRuns runs={running} state="running" /> : <NothingRunning isIdle={!queued.length} />
            }
          </Loaded>
        </div>
      </Section>
      {queued.length > 0 && (
        <Section title="Waiting to start">
          <div className="card overflow-hidden">
            <FirstRuns runs={queued} state="waiting" />
          </div>
        </Section>
      )}
      {finished.length > 0 && (
        <Section title="Just finished">
          <div className="card divide-y overflow-hidden">
            {finished.map((run) => (
              <RunRow key={run.id} run={run} />
            ))}
          </div>
        </Section>
      )}
    </div>
  );
}

function FirstRuns({ runs, state }: { runs: Run[]; state: string }) {
  const paths = usePaths();
  return (
    <div className="divide-y">
      {runs.slice(0, RUNS_SHOWN).map((run) => (
        <RunRow key={run.id} run={run} />
      ))}
      {runs.length > RUNS_SHOWN && (
        <p className="row">
          <More to={paths.org}>
            {runs.length - RUNS_SHOWN} more {state}
          </More>
        </p>
      )}
    </div>
  );
}

function NothingRunning({ isIdle }: { isIdle: boolean }) {
  const open = useOpen();
  const agents = useAgents().data;
  if (agents && !employed(agents).length) {
    const hire = (
      <Only least="admin">
        <Button icon={UserPlus} onClick={() => open({ kind: "new-agent" })}>
          Hire an agent
        </Button>
      </Only>
    );
    return <Empty icon={UserPlus} title="There are no agents yet" action={hire} />;
  }
  return (
    <Empty icon={Moon} title="Nothing is running">
      {isIdle
        ? "Agents wake when they are given a task, and cost nothing until then."
        : "The runs below have not started. Each one's task says what it waits on."}
    </Empty>
  );
}
