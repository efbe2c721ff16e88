import { CircleDollarSign } from "lucide-react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Agent } from "@/api/types";
import { Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { IssueLink } from "@/domain/IssueMarks";
import { costOrList } from "@/pages/costs/amounts";
import { AgentBudgets, WayToCeiling } from "./AgentBudgets";
import { MonthSpend } from "./MonthSpend";

const COSTLIEST = 20;

export function SpendView({ agent }: { agent: Agent }) {
  const query = { agentId: agent.id, limit: COSTLIEST };
  const tasks = useLiveQuery(
    ["agent-spend-by-task", agent.id],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/by-issue", { params: { path, query } })),
    { on: ["cost"] },
  );
  return (
    <>
      <MonthSpend agent={agent}>
        <WayToCeiling agent={agent} />
      </MonthSpend>
      {agent.status !== "terminated" && <AgentBudgets agent={agent} />}
      <Section title="Costliest tasks this month">
        <Loaded query={tasks}>
          {(rows) =>
            rows.length ? (
              <ul className="card divide-y">
                {rows.map((row) => (
                  <li key={row.issueId} className="row justify-between">
                    {row.issueIdentifier ? (
                      <IssueLink identifier={row.issueIdentifier} title={row.issueTitle} />
                    ) : (
                      <span className="text-muted">Outside any task</span>
                    )}
                    <span className="tabular-nums">{costOrList(row)}</span>
                  </li>
                ))}
              </ul>
            ) : (
              <Empty icon={CircleDollarSign} title="Nothing spent this month" />
            )
          }
        </Loaded>
      </Section>
    </>
  );
}
