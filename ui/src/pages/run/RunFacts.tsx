import { Link } from "@tanstack/react-router";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Run } from "@/api/types";
import { Fact, Facts } from "@/design/Page";
import { Ago, Elapsed } from "@/design/Time";
import { AgentLink } from "@/domain/AgentMarks";
import { SpendCaveats } from "@/domain/Spend";
import { dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { wakeReason, words } from "@/lib/words";
import { Causes } from "./Causes";

// Without a start, the summary would cover only this month.
const ALL_TIME = new Date(0).toISOString();

const TOKENS = [
  ["inputTokens", "Input"],
  ["outputTokens", "Output"],
  ["cachedInputTokens", "Cache read"],
  ["cacheWriteTokens", "Cache write"],
] as const;

export function RunFacts({ run }: { run: Run }) {
  const paths = usePaths();
  const usage = run.usageJson;
  const query = { runId: run.id, from: ALL_TIME };
  const spend = useLiveQuery(
    ["run-spend", run.id],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/summary", { params: { path, query } })),
    { on: ["cost"], about: run.id, enabled: usage !== null },
  ).data;
  const runLink = (id: string, text: string) => (
    <Link to={paths.run(id)} className="link">
      {text}
    </Link>
  );
  return (
    <div className="divide-y *:p-4">
      <div>
        <Facts>
          <Fact label="Agent">
            <AgentLink id={run.agentId} name={run.agentName} />
          </Fact>
          {run.issueIdentifier && (
            <Fact label="Task">
              <Link to={paths.task(run.issueIdentifier)} className="link">
                <span className="font-normal text-muted">{run.issueIdentifier}</span> {run.issueTitle}
              </Link>
            </Fact>
          )}
          <Fact label="Why it woke">{wakeReason(run.contextSnapshot.wakeReason, run)}</Fact>
          {run.causedByRunId && <Fact label="Caused by">{runLink(run.causedByRunId, "An earlier run")}</Fact>}
          {run.retryOfRunId && (
            <Fact label="Continues">
              {runLink(run.retryOfRunId, run.attempt > 1 ? "A failed run" : "An interrupted run")}
            </Fact>
          )}
          {run.statusOnly ? (
            <Fact label="Purpose">Only to report its status</Fact>
          ) : (
            run.mode === "consult" && run.issueId && <Fact label="Purpose">To answer or review</Fact>
          )}
          {run.free && <Fact label="Allowance">Not counted: it makes up for a restart, a pause or a limit</Fact>}
        </Facts>
        <Causes key={run.id} runId={run.id} />
      </div>
      <Facts>
        <Fact label={run.startedAt ? "Started" : "Queued"}>
          <Ago time={run.startedAt ?? run.createdAt} />
        </Fact>
        {run.startedAt && (
          <Fact label="Duration">
            <Elapsed from={run.startedAt} to={run.finishedAt} />
          </Fact>
        )}
        {run.adapterType && <Fact label="Runtime">{words(run.adapterType)}</Fact>}
        {run.sessionIdBefore && run.sessionIdBefore === run.sessionIdAfter && <Fact label="Session">Resumed</Fact>}
        {run.exitCode !== null && <Fact label="Exit code">{run.exitCode}</Fact>}
      </Facts>
      <div className="space-y-1 tabular-nums">
        <Facts>
          <Fact label="Cost">
            {usage ? <b className="font-semibold">{dollars(run.costMicros)}</b> : "None reported"}
          </Fact>
          {TOKENS.map(
            ([key, label]) =>
              !!usage?.[key] && (
                <Fact key={key} label={label}>
                  {usage[key].toLocaleString("en-US")} tokens
                </Fact>
              ),
          )}
        </Facts>
        {spend && <SpendCaveats {...spend} />}
      </div>
    </div>
  );
}
