import { CircleDollarSign } from "lucide-react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Form, type Values } from "@/design/Form";
import { Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { IssueLink } from "@/domain/IssueMarks";
import { costOf } from "@/pages/costs/amounts";
import { updateAgent } from "./agentApi";
import { MonthSpend } from "./MonthSpend";
import { BudgetField } from "./ProfileFields";

const COSTLIEST = 20;

export function SpendView({ agent }: { agent: Agent }) {
  const query = { agentId: agent.id, limit: COSTLIEST };
  const tasks = useLiveQuery(
    ["agent-spend-by-task", agent.id],
    (path) => ok(api.GET("/api/companies/{companyId}/costs/by-issue", { params: { path, query } })),
    { on: ["cost"] },
  );
  const save = useAction((values: Values) => updateAgent(agent.id, { budgetMonthlyCents: values.cents("budget") }), {
    inline: true,
    done: "Budget saved",
  });
  const button = (
    <Button type="submit" look="primary" busy={save.isPending}>
      Set budget
    </Button>
  );
  return (
    <>
      <div className="grid items-start gap-6 md:grid-cols-2">
        <MonthSpend agent={agent} />
        {agent.status !== "terminated" && (
          <Form onSubmit={save.mutate} error={save.error} buttons={button}>
            <BudgetField cents={agent.budgetMonthlyCents} />
          </Form>
        )}
      </div>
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
                    <span className="tabular-nums">{costOf(row)}</span>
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
