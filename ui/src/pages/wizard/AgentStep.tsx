import { useQuery } from "@tanstack/react-query";
import { useAction } from "@/api/actions";
import { cache } from "@/api/cache";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Form, type Values } from "@/design/Form";
import { Badge } from "@/design/Marks";
import { Loaded } from "@/design/States";
import { testRuntime, useAdapters, type Adapter } from "@/pages/agent/adapters";
import { settingsOf } from "@/pages/agent/configSchema";
import { BudgetField, NameAndRole } from "@/pages/agent/ProfileFields";
import { RuntimeFields, useRuntime } from "@/pages/agent/RuntimeFields";
import { RuntimeReport } from "@/pages/agent/RuntimeReport";
import { saveAgent } from "./saving";

const FIRST_BUDGET_CENTS = 2000;
const FOUND_KEY = "runtime-found";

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
  const runtime = useRuntime(adapters, agent);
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

/** Whether a runtime is on the server's machine, as it would be with no settings. */
function Presence({ companyId, adapter }: { companyId: string; adapter: Adapter }) {
  const nothingToFind = settingsOf(adapter.configSchema).some(
    (setting) => setting.key === "command" && !setting.default,
  );
  const elsewhere = adapter.capabilities.remote;
  const { data: report, error } = useQuery({
    queryKey: [FOUND_KEY, companyId, adapter.type],
    queryFn: () => testRuntime(companyId, adapter.type, {}),
    enabled: !nothingToFind && !elsewhere,
  });
  if (elsewhere) return <Badge tone="muted">Runs elsewhere</Badge>;
  if (nothingToFind) return <Badge tone="muted">Any program that you name</Badge>;
  if (!report)
    return (
      <Badge tone="muted" pulse={!error}>
        {error ? "Could not be checked" : "Looking…"}
      </Badge>
    );
  if (!report.installed) return <Badge tone="warn">Not found on this machine</Badge>;
  const found = report.version ? `Found ${report.version}` : "Found";
  return report.signedIn === false ? (
    <Badge tone="warn">{found}, not signed in</Badge>
  ) : (
    <Badge tone="good">{found}</Badge>
  );
}
