import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Fact, Facts, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { SpendCaveats } from "@/domain/Spend";
import { counted, dollars, duration } from "@/lib/format";
import { costOf } from "@/pages/costs/amounts";

export function TaskCost({ taskId }: { taskId: string }) {
  const query = useLiveQuery(
    ["task-cost", taskId],
    () => ok(api.GET("/api/issues/{issueId}/cost-summary", { params: { path: { issueId: taskId } } })),
    { on: ["cost", "run", "issue"] },
  );
  return (
    <Section title="Cost">
      <Loaded query={query}>
        {(spend) => (
          <div className="space-y-1 tabular-nums [&_dd]:pl-2.5">
            <Facts>
              <Fact label="This task">
                <span className="font-medium">
                  {spend.issueCount > 1 ? dollars(spend.ownCostMicros) : costOf(spend)}
                </span>
              </Fact>
              {spend.issueCount > 1 && (
                <Fact label="With subtasks">
                  <span className="font-medium">{dollars(spend.costMicros)}</span>
                  <span className="text-xs text-muted">{counted(spend.issueCount, "task")}</span>
                </Fact>
              )}
              {spend.requestCostMicros > spend.costMicros && (
                <Fact label="With delegated">
                  <span className="font-medium">{dollars(spend.requestCostMicros)}</span>
                </Fact>
              )}
              {spend.runCount > 0 && (
                <Fact label="Work">
                  {counted(spend.runCount, "run")}, {duration(spend.runtimeMs)}
                </Fact>
              )}
            </Facts>
            <SpendCaveats {...spend} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
