import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Fact, Facts, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { SpendCaveats } from "@/domain/Spend";
import { counted, dollars, duration } from "@/lib/format";

function useSpend(issueId: string, includeDescendants: boolean, enabled = true) {
  const params = { path: { issueId }, query: { includeDescendants } };
  return useLiveQuery(
    ["task-cost", issueId, includeDescendants],
    () => ok(api.GET("/api/issues/{issueId}/cost-summary", { params })),
    includeDescendants ? { on: ["cost", "run", "issue"], enabled } : { on: ["cost", "run"], about: issueId },
  );
}

export function TaskCost({ taskId, hasSubtasks }: { taskId: string; hasSubtasks: boolean }) {
  const own = useSpend(taskId, false);
  const below = useSpend(taskId, true, hasSubtasks).data;
  const subtree = hasSubtasks ? below : undefined;
  return (
    <Section title="Cost">
      <Loaded query={own}>
        {(spend) => (
          <div className="space-y-1 tabular-nums [&_dd]:pl-2.5">
            <Facts>
              <Fact label="This task">
                <span className="font-medium">{dollars(spend.costMicros)}</span>
                {spend.runCount > 0 && (
                  <span className="text-xs text-muted">
                    {counted(spend.runCount, "run")}, {duration(spend.runtimeMs)}
                  </span>
                )}
              </Fact>
              {subtree && (
                <Fact label="With subtasks">
                  <span className="font-medium">{dollars(subtree.costMicros)}</span>
                  <span className="text-xs text-muted">{counted(subtree.issueCount, "task")}</span>
                </Fact>
              )}
            </Facts>
            <SpendCaveats {...(subtree ?? spend)} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
