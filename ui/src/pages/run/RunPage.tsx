import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { CircleSlash, Hourglass, Square } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { changed } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useFrames } from "@/api/live";
import { useMay } from "@/api/rights";
import type { Run } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Page, ViewSwitch } from "@/design/Page";
import { Empty, Loaded, Loading } from "@/design/States";
import { RunFailure, useRun } from "@/domain/RunFailure";
import { RunState } from "@/domain/RunMarks";
import { usePaths } from "@/lib/paths";
import { usePathId, useUrlState } from "@/lib/url";
import { afterPause, hasFailed } from "@/lib/words";
import { countOf, RunDeliverables, useMadeBy } from "../artefacts/RunDeliverables";
import { LogView } from "./LogView";
import { RunFacts } from "./RunFacts";
import { Transcript } from "./Transcript";
import { isAbout, type RunEvent } from "./useRunOutput";
import { FetchedWarnings } from "./Warnings";

const Changes = lazy(() => import("../changes/Changes"));

export default function RunPage() {
  const runId = usePathId();
  const query = useRun(runId);

  // The activity log does not tell of a process starting, or of the last one going after a cancel.
  useFrames((frame) => {
    const turn = isAbout(frame, "heartbeat.run.event", runId) && (frame.payload as RunEvent).eventType === "lifecycle";
    if (turn || frame.type === "ready") changed(["run"], [runId]);
  });

  if (query.data) return <Shown run={query.data} />;
  return (
    <Page title="Run" fill>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function Shown({ run }: { run: Run }) {
  const paths = usePaths();
  const [url, setUrl] = useUrlState<"view">();
  // All that a plain command has to say is its output.
  const hasTranscript = run.adapterType !== "process";
  const raw = !hasTranscript || url.view === "log";
  const made = useMadeBy(run.id);
  const count = made.data ? countOf(made.data) : 0;
  const outputs = hasTranscript
    ? [
        { value: "", label: "Transcript" },
        { value: "log", label: "Raw log" },
      ]
    : [{ value: "", label: "Output" }];
  const views = [
    ...outputs,
    ...(run.projectWorkspaceId && run.issueId && run.startedAt ? [{ value: "changes", label: "Changes" }] : []),
    { value: "deliverables", label: count ? `Deliverables (${count})` : "Deliverables" },
  ];
  const view = views.find((each) => each.value === url.view)?.value ?? "";
  const onDetails = url.view === "details";
  const switcher = { label: "View", onChange: (next: string) => setUrl({ view: next }) };

  return (
    <Page
      title={run.issueTitle ? `Run on ${run.issueIdentifier}: ${run.issueTitle}` : "Run"}
      up={{ label: run.agentName, to: paths.agent(run.agentId) }}
      actions={!run.finishedAt && <Cancel run={run} />}
      toolbar={
        <>
          <div className="hidden lg:block">
            <ViewSwitch {...switcher} value={view} choices={views} />
          </div>
          <div className="lg:hidden">
            <ViewSwitch
              {...switcher}
              value={onDetails ? "details" : view}
              choices={[...views, { value: "details", label: "Details" }]}
            />
          </div>
          <span className="ml-auto flex">
            <RunState run={run} />
          </span>
        </>
      }
      fill
    >
      {view === "changes" ? (
        <Suspense fallback={<Loading />}>
          <Changes issueId={run.issueId!} runId={run.id} reference={run.issueId!} />
        </Suspense>
      ) : (
        <div className="flex min-h-0 flex-1">
          <div className={clsx("min-w-0 flex-1 flex-col lg:flex", onDetails ? "hidden" : "flex")}>
            {hasFailed(run) && (
              <div className="max-h-3/5 shrink-0 overflow-y-auto p-4 pb-2">
                <RunFailure runId={run.id} />
              </div>
            )}
            {!hasFailed(run) && run.error && (
              <p className="border-b px-4 py-2 text-muted">
                {run.error} {afterPause(run)}
              </p>
            )}
            {!hasTranscript && run.projectWorkspaceId && <FetchedWarnings runId={run.id} />}
            {view === "deliverables" ? (
              <Loaded query={made}>{(all) => <RunDeliverables made={all} />}</Loaded>
            ) : (
              <Output run={run} raw={raw} />
            )}
          </div>
          <aside
            aria-label="Details"
            className={clsx("flex-1 overflow-y-auto lg:block lg:w-80 lg:flex-none lg:border-l", !onDetails && "hidden")}
          >
            <RunFacts run={run} />
          </aside>
        </div>
      )}
    </Page>
  );
}

function Output({ run, raw }: { run: Run; raw: boolean }) {
  const live = !run.finishedAt;
  const paths = usePaths();
  if (run.status === "queued") {
    const why = run.issueIdentifier && (
      <Link to={paths.task(run.issueIdentifier)} className={buttonClass()}>
        See what it waits on
      </Link>
    );
    return (
      <Empty icon={Hourglass} title="Waiting to start" action={why}>
        It starts once {run.agentName} is able to work, no other run is in its way, and any work that it builds on is
        merged.
      </Empty>
    );
  }
  if (run.processPid === null && (raw || !run.startedAt)) {
    return live ? (
      <Empty icon={Hourglass} title="Starting" />
    ) : (
      <Empty icon={CircleSlash} title="Its program never started" />
    );
  }
  return raw ? <LogView runId={run.id} live={live} /> : <Transcript runId={run.id} live={live} />;
}

function Cancel({ run }: { run: Run }) {
  const [asking, setAsking] = useState(false);
  const cancel = useAction(
    () => ok(api.POST("/api/heartbeat-runs/{runId}/cancel", { params: { path: { runId: run.id } } })),
    { done: "Run cancelled", onDone: () => setAsking(false) },
  );
  if (!useMay()("member")) return null;
  return (
    <>
      <Button icon={Square} onClick={() => setAsking(true)}>
        Cancel
      </Button>
      {asking && (
        <Confirm
          title="Cancel this run?"
          action="Cancel the run"
          busy={cancel.isPending}
          onConfirm={() => cancel.mutate()}
          onClose={() => setAsking(false)}
        >
          {run.agentName} stops at once. A task that it is working on is blocked until you move it.
        </Confirm>
      )}
    </>
  );
}
