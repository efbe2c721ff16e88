import { Link } from "@tanstack/react-router";
import { RotateCw } from "lucide-react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useLiveQuery, useProjects } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button, buttonClass } from "@/design/Button";
import { usePaths } from "@/lib/paths";
import { advice, failedInWorkspace, failedOnProjectVariable } from "@/lib/words";
import { WithCode } from "./WithCode";

export function useRun(runId: string) {
  return useLiveQuery(
    ["run", runId],
    () => ok(api.GET("/api/heartbeat-runs/{runId}", { params: { path: { runId } } })),
    {
      on: ["run", "cost"],
      about: runId,
    },
  );
}

/** Queues a run of an agent, on a task if one is given. */
export function useWake(onQueued?: (run: Schemas["RunDetail"]) => void) {
  return useAction(
    async ({ agentId, issueId }: { agentId: string; issueId?: string | null }) => {
      const body = { payload: issueId ? { issueId } : null };
      const reply = await ok(api.POST("/api/agents/{agentId}/wakeup", { params: { path: { agentId } }, body }));
      if (reply.status === "skipped") throw new Error(reply.message);
      return reply;
    },
    { done: (run) => `${run.agentName} is woken`, onDone: onQueued },
  );
}

/** A run does not know its project, but this error names it. */
function ProjectSettings({ namedIn: error }: { namedIn: string }) {
  const project = useProjects().data?.find(({ name }) => error.includes(` of the project ${name} is `));
  return (
    <Link to={usePaths().projects} search={{ edit: project?.id }} className={buttonClass()}>
      Project settings
    </Link>
  );
}

const LAST_LINES = 12;

/** Why a run failed, its last output, and what to do. */
export function RunFailure({
  runId,
  onlyEvidence,
}: {
  runId: string;
  /** The page says itself what happens next, and has the button for it. */
  onlyEvidence?: boolean;
}) {
  const run = useRun(runId).data;
  const wake = useWake();
  const paths = usePaths();
  if (!run) return null;
  // A coding runtime's stdout is JSON for the transcript, so its last words stand in for it.
  const output =
    run.stderrExcerpt?.trim() || (run.adapterType === "process" ? run.stdoutExcerpt : run.resultJson?.summary);
  return (
    <section aria-label="Failure" className="space-y-2 rounded-lg border border-bad/40 p-3">
      <p className="font-medium wrap-anywhere text-bad">
        {run.agentName}'s run {run.status === "timed_out" ? "timed out" : "failed"}. <WithCode text={run.error ?? ""} />
      </p>
      {output?.trim() && (
        <pre className="rounded-md bg-sunken p-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap">
          {output.trim().split("\n").slice(-LAST_LINES).join("\n")}
        </pre>
      )}
      {!onlyEvidence && <p className="text-muted">{advice(run)}</p>}
      <div className="flex flex-wrap gap-2">
        {!onlyEvidence && (
          <Only least="member">
            <Button icon={RotateCw} busy={wake.isPending} onClick={() => wake.mutate(run)}>
              Try again
            </Button>
          </Only>
        )}
        {failedInWorkspace(run) ? (
          <Link to={paths.projects} search={{ workspace: run.projectWorkspaceId }} className={buttonClass()}>
            Workspace settings
          </Link>
        ) : failedOnProjectVariable(run) ? (
          <ProjectSettings namedIn={run.error!} />
        ) : (
          <Link to={paths.agent(run.agentId)} search={{ view: "settings" }} className={buttonClass()}>
            Agent settings
          </Link>
        )}
      </div>
    </section>
  );
}
