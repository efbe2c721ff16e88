import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useAgents } from "@/api/queries";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Checkbox, Field, Form, valuesOf, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { useAdapters, type Adapter } from "./adapters";
import { about, updateAgent } from "./agentApi";
import { ProfileFields, profileOf } from "./ProfileFields";
import { RuntimeFields, useRuntime } from "./RuntimeFields";
import { RuntimeReport } from "./RuntimeReport";

type Heartbeat = { wakeOnDemand: boolean; maxConcurrentRuns: number };

export function SettingsView({ agent }: { agent: Agent }) {
  const adapters = useAdapters();
  const agents = useAgents();
  return (
    <Loaded query={agents}>
      {() => <Loaded query={adapters}>{(all) => <SettingsForm agent={agent} adapters={all} />}</Loaded>}
    </Loaded>
  );
}

function SettingsForm({ agent, adapters }: { agent: Agent; adapters: Adapter[] }) {
  const runtime = useRuntime(adapters, agent);
  const [saves, setSaves] = useState(0);
  const heartbeat = agent.runtimeConfig.heartbeat as Heartbeat;
  const test = useAction(() => ok(api.POST("/api/agents/{agentId}/test-environment", about(agent.id))));
  const save = useAction(
    (values: Values) =>
      updateAgent(agent.id, {
        ...profileOf(values),
        adapterType: runtime.adapter.type,
        adapterConfig: runtime.config,
        replaceAdapterConfig: true,
        permissions: { canAssignTasks: values.checked("assigns"), canCreateAgents: values.checked("hires") },
        runtimeConfig: {
          heartbeat: { wakeOnDemand: values.checked("wakes"), maxConcurrentRuns: Number(values.text("runs")) },
        },
      }),
    {
      inline: true,
      done: "Settings saved",
      onDone(saved) {
        // Secrets that were just typed come back hidden.
        runtime.configure(saved.adapterConfig);
        setSaves((count) => count + 1);
        test.reset();
      },
    },
  );

  // Only the server has the hidden values, so the test is of what is saved.
  function saveAndTest(form: HTMLFormElement) {
    if (form.reportValidity()) save.mutate(valuesOf(form), { onSuccess: () => test.mutate() });
  }

  const buttons = (
    <>
      <Button
        busy={test.isPending}
        disabled={save.isPending}
        onClick={(event) => saveAndTest(event.currentTarget.form!)}
      >
        Save and test runtime
      </Button>
      <Button type="submit" look="primary" busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <Form onSubmit={save.mutate} error={save.error} buttons={buttons}>
      <ProfileFields agent={agent} reportsTo={agent.reportsTo} />
      <div>
        <Checkbox
          name="assigns"
          label="May give tasks to other agents"
          defaultChecked={agent.permissions.canAssignTasks}
        />
        <Checkbox name="hires" label="May propose hires" defaultChecked={agent.permissions.canCreateAgents} />
        <Checkbox name="wakes" label="Wakes when there is work" defaultChecked={heartbeat.wakeOnDemand} />
      </div>
      <Field label="Most runs at once">
        <input
          name="runs"
          className="control"
          type="number"
          required
          min={1}
          max={50}
          defaultValue={heartbeat.maxConcurrentRuns}
        />
      </Field>
      <hr className="my-6" />
      <RuntimeFields key={saves} runtime={runtime} />
      {test.data && <RuntimeReport report={test.data} />}
    </Form>
  );
}
