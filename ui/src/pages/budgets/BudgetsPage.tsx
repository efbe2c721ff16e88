import { Gauge, Plus } from "lucide-react";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { BudgetList } from "./BudgetList";
import { IncidentRow } from "./IncidentRow";
import { useBudgets } from "./queries";
import { useBudgetDialog } from "./useBudgetDialog";

export default function BudgetsPage() {
  const budgets = useBudgets();
  const { open, dialog } = useBudgetDialog(budgets.data?.policies);
  const create = (
    <Only least="admin">
      <Button look="primary" icon={Plus} onClick={() => open({})}>
        New budget
      </Button>
    </Only>
  );
  return (
    <Page title="Budgets" actions={create}>
      <Loaded query={budgets}>
        {({ policies, incidents }) => (
          <>
            {incidents.length > 0 && (
              <Section title="Warnings and stops">
                <ul className="card divide-y">
                  {incidents.map((incident) => (
                    <IncidentRow key={incident.id} incident={incident} />
                  ))}
                </ul>
              </Section>
            )}
            {policies.length ? (
              <BudgetList policies={policies} onEdit={(policy) => open({ policy })} />
            ) : (
              <div className="card">
                <Empty icon={Gauge} title="Nothing limits spending yet">
                  Limit cost, tokens or runs for the company, a team, an agent, a goal, a project, a task or a billing
                  code.
                </Empty>
              </div>
            )}
          </>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
