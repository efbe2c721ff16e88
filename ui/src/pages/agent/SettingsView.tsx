import { useRef, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useAgents } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { edits, editsTo } from "@/lib/edits";
import { useAdapters, type Adapter } from "./adapters";
import { about, updateAgent } from "./agentApi";
import { ProfileFields, profileOf } from "./ProfileFields";
import { RuntimeFields, useRuntime } from "./RuntimeFields";
import { RuntimeReport } from "./RuntimeReport";
import { wakingEdits, WakingFields } from "./WakingFields";

export function SettingsView({ agent }: { agent: Agent }) {
  const adapters = useAdapters();
  const agents = useAgents();
  return (
    <Loaded query={agents}>
      {() => <Loaded query={adapters}>{(all) => <SettingsForm agent={agent} adapters={all} />}</Loaded>}
    </Loaded>
  );
}

function SettingsForm({ agent: opened, adapters }: { agent: Agent; adapters: Adapter[] }) {
  const mayEdit = useMay()("admin");
  // As it was when the fields were filled in.
  const [agent, setAgent] = useState(opened);
  const runtime = useRuntime(adapters, agent);
  const [saves, setSaves] = useState(0);
  const test = useAction(() => ok(api.POST("/api/agents/{agentId}/test-environment", about(agent.id))));
  const save = useAction(
    (values: Values) =>
      updateAgent(agent.id, {
        ...editsTo(agent, profileOf(values)),
        ...(runtime.adapter.type === agent.adapterType
          ? { adapterConfig: edits(agent.adapterConfig, runtime.config) }
          : { adapterType: runtime.adapter.type, adapterConfig: runtime.config, replaceAdapterConfig: true }),
        runtimeConfig: wakingEdits(agent, values),
      }),
    {
      inline: true,
      done: "Settings saved",
      onDone(saved) {
        // Secrets that were just typed come back hidden.
        runtime.configure(saved.adapterConfig);
        setAgent(saved);
        setSaves((count) => count + 1);
        test.reset();
      },
    },
  );

  // Only the server has the hidden values, so the test is of what is saved.
  const thenTest = useRef(false);
  function saveAndTest(form: HTMLFormElement) {
    thenTest.current = true;
    form.requestSubmit();
    thenTest.current = false;
  }
  const submit = (values: Values) => save.mutate(values, thenTest.current ? { onSuccess: () => test.mutate() } : {});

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
    <Form onSubmit={submit} error={save.error} buttons={mayEdit && buttons} guarded>
      <fieldset key={saves} disabled={!mayEdit} className="min-w-0 space-y-4">
        <ProfileFields agent={agent} reportsTo={agent.reportsTo} />
        <hr className="my-6" />
        <WakingFields agent={agent} />
        <hr className="my-6" />
        <RuntimeFields runtime={runtime} />
      </fieldset>
      {test.data && <RuntimeReport report={test.data} />}
    </Form>
  );
}
