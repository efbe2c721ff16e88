import { useQueries, useQuery } from "@tanstack/react-query";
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
  const findable = adapters.filter(canBeLookedFor);
  const found = useQueries({ queries: findable.map((adapter) => presenceOf(companyId, adapter)) });
  // The first that is there, once those before it are known not to be.
  const first = found.findIndex((query) => query.isPending || query.data?.installed);
  const runtime = useRuntime(adapters, agent, found[first]?.data && findable[first]?.type);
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

function canBeLookedFor(adapter: Adapter) {
  const needsCommand = settingsOf(adapter.configSchema).some(({ key, default: usual }) => key === "command" && !usual);
  return !needsCommand && !adapter.capabilities.remote;
}

/** Whether a runtime is on the server's machine, as it would be with no settings. */
function presenceOf(companyId: string, adapter: Adapter) {
  return {
    queryKey: [FOUND_KEY, companyId, adapter.type],
    queryFn: () => testRuntime(companyId, adapter.type, {}),
    enabled: canBeLookedFor(adapter),
  };
}

function Presence({ companyId, adapter }: { companyId: string; adapter: Adapter }) {
  const { data: report, error } = useQuery(presenceOf(companyId, adapter));
  if (adapter.capabilities.remote) return <Badge tone="muted">Runs elsewhere</Badge>;
  if (!canBeLookedFor(adapter)) return <Badge tone="muted">Any program that you name</Badge>;
  if (!report)
    return (
      <Badge tone="muted" pulse={!error}>
        {error ? "Could not be checked" : "Looking…"}
      </Badge>
    );
  if (!report.installed) return <Badge tone="warn">Not found on this machine</Badge>;
  const found = report.version ? `Found ${report.version}` : "Found";
  if (report.signedIn === false) return <Badge tone="warn">{found}, not signed in</Badge>;
  if (report.checks?.some(({ code }) => code === "login_unknown"))
    return <Badge tone="warn">{found}, may not be signed in</Badge>;
  return <Badge tone="good">{found}</Badge>;
}
