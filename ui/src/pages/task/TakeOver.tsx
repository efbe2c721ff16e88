import { SquareTerminal } from "lucide-react";
import { useAction } from "@/api/actions";
import { changed } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useFrames } from "@/api/live";
import { useLiveQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Issue, Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";

export function TakeOverButton({ task }: { task: Issue }) {
  const params = { path: { issueId: task.id } };
  const takeOver = useAction(() => ok(api.POST("/api/issues/{issueId}/take-over", { params })));
  if (!useMay()("member")) return null;
  return (
    <Button
      icon={SquareTerminal}
      title="Stop the agent and carry on in a terminal"
      busy={takeOver.isPending}
      onClick={() => takeOver.mutate()}
    >
      Take over
    </Button>
  );
}

/** How to carry on in a terminal, if the task has been taken over. */
export function useHandover(task: Issue) {
  const enabled = Boolean(task.unblockDescriptor && task.assigneeAgentId);
  const { data } = useLiveQuery(
    ["handover", task.id, task.statusVersion],
    () => ok(api.GET("/api/issues/{issueId}/take-over", { params: { path: { issueId: task.id } } })),
    { on: ["issue", "run"], about: task.id, enabled },
  );
  const handover = enabled && data?.takenOver ? data : undefined;

  // A program exits a moment after its run has ended. The log has no entry for that, but the run's transcript does.
  useFrames((frame) => {
    const { eventType } = (frame.payload ?? {}) as { eventType?: string };
    if (enabled && (frame.type === "ready" || eventType === "lifecycle")) changed(["run"], [task.id]);
  });

  return handover;
}

export function Terminal({ handover }: { handover: Schemas["Handover"] }) {
  const { agentName, live, folder, command, variables } = handover;
  if (live) {
    return (
      <p role="status" className="animate-pulse text-muted">
        Waiting for {agentName}'s program to exit…
      </p>
    );
  }
  return (
    <div className="space-y-1.5 pb-1 text-muted">
      {folder && (
        <>
          <p>Its folder, on the machine that runs Headcount:</p>
          <Copyable label="folder" text={folder} />
        </>
      )}
      {command ? (
        <>
          <p>Resume its session there:</p>
          <Copyable label="command" text={command} />
          {variables.length > 0 && (
            <p className="text-xs wrap-anywhere">
              First set these as in its settings: <code>{variables.join(", ")}</code>
            </p>
          )}
        </>
      ) : (
        <p>{agentName} has no session on this task that a terminal can open.</p>
      )}
    </div>
  );
}
