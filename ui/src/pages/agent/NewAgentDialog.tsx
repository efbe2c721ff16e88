import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAgents } from "@/api/queries";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { testRuntime, useAdapters, type Adapter } from "./adapters";
import { BudgetField, ProfileFields, profileOf } from "./ProfileFields";
import { RuntimeFields, useRuntime } from "./RuntimeFields";
import { RuntimeReport } from "./RuntimeReport";

type Props = { reportsTo?: string; onClose: () => void };

export default function NewAgentDialog(props: Props) {
  const adapters = useAdapters();
  const agents = useAgents();
  return (
    <Dialog title="Hire an agent" onClose={props.onClose}>
      <Loaded query={agents}>
        {() => <Loaded query={adapters}>{(all) => <HireForm adapters={all} {...props} />}</Loaded>}
      </Loaded>
    </Dialog>
  );
}

function HireForm({ adapters, reportsTo, onClose }: Props & { adapters: Adapter[] }) {
  const companyId = useCompany().id;
  const paths = usePaths();
  const navigate = useNavigate();
  const [idempotencyKey] = useState(newKey);
  const runtime = useRuntime(adapters);
  const test = useAction(() => testRuntime(companyId, runtime.adapter.type, runtime.config));
  const hire = useAction(
    (values: Values) => {
      const body = {
        ...profileOf(values),
        budgetMonthlyCents: values.cents("budget"),
        adapterType: runtime.adapter.type,
        adapterConfig: runtime.config,
        idempotencyKey,
      };
      return ok(api.POST("/api/companies/{companyId}/agents", { params: { path: { companyId } }, body }));
    },
    {
      inline: true,
      done: (agent) => `${agent.name} is hired`,
      onDone(agent) {
        onClose();
        void navigate({ to: paths.agent(agent.id) });
      },
    },
  );
  const buttons = (
    <>
      <Button busy={test.isPending} onClick={() => test.mutate()}>
        Test runtime
      </Button>
      <Button type="submit" look="primary" busy={hire.isPending}>
        Hire
      </Button>
    </>
  );
  return (
    <Form onSubmit={hire.mutate} error={hire.error} buttons={buttons}>
      <ProfileFields reportsTo={reportsTo} />
      <BudgetField />
      <RuntimeFields runtime={runtime} />
      {test.data?.adapterType === runtime.adapter.type && <RuntimeReport report={test.data} />}
    </Form>
  );
}
