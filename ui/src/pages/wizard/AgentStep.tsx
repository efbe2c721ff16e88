import { useAction } from "@/api/actions";
import { cache } from "@/api/cache";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { testRuntime, useAdapters, type Adapter } from "@/pages/agent/adapters";
import { FOUND_KEY, Presence, useFirstFound } from "@/pages/agent/Presence";
import { BudgetField, NameAndRole } from "@/pages/agent/ProfileFields";
import { RuntimeFields, useRuntime } from "@/pages/agent/RuntimeFields";
import { RuntimeReport } from "@/pages/agent/RuntimeReport";
import { saveAgent } from "./saving";

const FIRST_BUDGET_CENTS = 2000;

type Props = {
  draftKey: string;
  companyId: string;
  /** Hired before a reload. */ agent?: Agent;
  onBack: () => void;
  onDone: (agent: Agent) => void;
};

export function AgentStep(props: Props) {
  return <Loaded query={useAdapters()}>{(adapters) => <AgentForm adapters={adapters} {...props} />}</Loaded>;
}

function AgentForm({ adapters, draftKey, companyId, agent, onBack, onDone }: Props & { adapters: Adapter[] }) {
  const runtime = useRuntime(adapters, agent, useFirstFound(companyId, adapters));
  const hire = useAction(
    async (values: Values) => {
      const [adapterType, adapterConfig] = [runtime.adapter.type, runtime.config];
      const report = await testRuntime(companyId, adapterType, adapterConfig);
      if (report.status === "fail") {
        // The person may have installed or signed in to something since we looked.
        void cache.invalidateQueries({ queryKey: [FOUND_KEY] });
        return report;
      }
      const who = { name: values.text("name"), role: values.text("role") as Agent["role"] };
      const budgetMonthlyCents = values.cents("budget");
      onDone(await saveAgent(draftKey, companyId, { ...who, budgetMonthlyCents, adapterType, adapterConfig }));
      return report;
    },
    { inline: true },
  );
  const buttons = (
    <>
      <Button onClick={onBack}>Back</Button>
      <Button type="submit" look="primary" busy={hire.isPending}>
        Test and continue
      </Button>
    </>
  );
  return (
    <Form onSubmit={hire.mutate} error={hire.error} buttons={buttons}>
      <div className="grid grid-cols-2 gap-4">
        <NameAndRole name={agent?.name ?? "Ada"} role={agent?.role ?? "ceo"} autoFocus />
      </div>
      <BudgetField cents={agent?.budgetMonthlyCents ?? FIRST_BUDGET_CENTS} />
      <RuntimeFields runtime={runtime} note={(adapter) => <Presence companyId={companyId} adapter={adapter} />} />
      {hire.data?.adapterType === runtime.adapter.type && <RuntimeReport report={hire.data} />}
    </Form>
  );
}
