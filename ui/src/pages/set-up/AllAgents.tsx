import { useCompany } from "@/api/company";
import { Checkbox } from "@/design/Form";
import { Options } from "@/design/Options";
import { Section } from "@/design/Page";
import { counted } from "@/lib/format";
import type { Adapter } from "../agent/adapters";
import { canBeLookedFor, Presence } from "../agent/Presence";
import { ChoiceFields } from "./ChoiceFields";
import type { Awaiting, ForAll } from "./choices";

type Props = { agents: Awaiting[]; adapters: Adapter[]; all: ForAll; onChange: (change: Partial<ForAll>) => void };

export function AllAgents({ agents, adapters, all, onChange }: Props) {
  const companyId = useCompany().id;
  const withRuntime = agents.filter((agent) => agent.adapterType).length;
  const withBudget = agents.filter((agent) => agent.budgetMonthlyCents !== null).length;
  const needsBudget = !all.keepsBudgets || withBudget < agents.length;
  // The others need a command, an address or a plugin, which this page does not ask for.
  const offered = adapters.filter(
    (adapter) =>
      (adapter.capabilities.coding && canBeLookedFor(adapter)) ||
      adapter.type === all.runtime ||
      agents.some(({ adapterType }) => adapterType === adapter.type),
  );
  const scope = (count: number) =>
    count < agents.length && `It does for ${counted(count, "agent")}. The others get your choice.`;
  // Where the package suggests something for everyone, a choice for all could only be meant to replace that.
  return (
    <Section title="For all agents">
      <div className="card space-y-4 p-4">
        <Options
          legend="Runtime"
          options={offered.map((adapter) => ({
            value: adapter.type,
            label: adapter.label,
            note: <Presence companyId={companyId} adapter={adapter} />,
          }))}
          value={all.runtime}
          onChange={(runtime) =>
            onChange({
              runtime,
              model: "",
              account: "",
              keepsRuntimes: all.keepsRuntimes && withRuntime < agents.length,
            })
          }
        />
        <ChoiceFields
          adapter={adapters.find(({ type }) => type === all.runtime)}
          typed={all}
          needsBudget={needsBudget}
          otherwise={{
            model: agents.some(({ model }) => model) ? "The package's, or the runtime's" : "The runtime's choice",
            budget: needsBudget ? "" : "As the package suggests",
          }}
          onChange={(change) => {
            const replaces = change.budget !== undefined && withBudget === agents.length;
            // What is typed for a runtime must not pass to another that is found a moment later.
            const runtime = change.budget === undefined && { runtime: all.runtime };
            onChange({ ...change, ...runtime, ...(replaces && { keepsBudgets: !change.budget }) });
          }}
        />
        <div className="empty:hidden">
          {withRuntime > 0 && (
            <Checkbox
              label="Keep the runtimes that the package suggests"
              hint={scope(withRuntime)}
              checked={all.keepsRuntimes}
              onChange={({ target }) => onChange({ keepsRuntimes: target.checked })}
            />
          )}
          {withBudget > 0 && (
            <Checkbox
              label="Keep the budgets that the package suggests"
              hint={scope(withBudget)}
              checked={all.keepsBudgets}
              onChange={({ target }) => onChange({ keepsBudgets: target.checked })}
            />
          )}
        </div>
      </div>
    </Section>
  );
}
