import { useState } from "react";
import { useAction } from "@/api/actions";
import { useMay } from "@/api/rights";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { editsTo } from "@/lib/edits";
import { useAdapters } from "./adapters";
import { updateAgent } from "./agentApi";
import { settingsOf } from "./configSchema";

export function InstructionsView({ agent: opened }: { agent: Agent }) {
  const mayEdit = useMay()("admin");
  // As it was when the fields were filled in.
  const [agent, setAgent] = useState(opened);
  const adapters = useAdapters();
  const schema = adapters.data?.find((adapter) => adapter.type === agent.adapterType)?.configSchema;
  const setting = settingsOf(schema ?? {}).find(({ key }) => key === "instructions");
  const save = useAction(
    (values: Values) =>
      updateAgent(agent.id, {
        ...editsTo(agent, { capabilities: values.optional("capabilities") }),
        adapterConfig: setting && editsTo(agent.adapterConfig, { instructions: values.optional("instructions") }),
      }),
    { inline: true, done: "Instructions saved", onDone: setAgent },
  );
  const button = (
    <Button type="submit" look="primary" busy={save.isPending}>
      Save
    </Button>
  );
  return (
    <Loaded query={adapters}>
      {() => (
        <Form onSubmit={save.mutate} error={save.error} buttons={mayEdit && button} guarded>
          <Field label="What it does" hint="Its colleagues read this to decide what to hand it.">
            <textarea
              key={agent.capabilities}
              name="capabilities"
              className="control"
              readOnly={!mayEdit}
              rows={3}
              defaultValue={agent.capabilities ?? ""}
            />
          </Field>
          {setting ? (
            <Field label="Instructions" hint={`${setting.description ?? ""} A change applies from the next run.`}>
              <textarea
                key={String(agent.adapterConfig.instructions)}
                name="instructions"
                className="control"
                readOnly={!mayEdit}
                rows={16}
                maxLength={setting.maxLength}
                defaultValue={String(agent.adapterConfig.instructions ?? "")}
              />
            </Field>
          ) : (
            <p className="text-muted">
              This runtime takes no instructions: its program decides what {agent.name} does.
            </p>
          )}
        </Form>
      )}
    </Loaded>
  );
}
