import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { employed, useAgents, useProjects } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Checkbox, Field, Form, Select, type Choice } from "@/design/Form";
import { words } from "@/lib/words";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { useSecrets } from "@/pages/secrets/queries";
import { about, type Plugin, type Setting } from "./queries";

export function SettingsForm({ plugin }: { plugin: Plugin }) {
  const mayEdit = useMay()("instance_owner");
  // Only what was touched is sent, so that someone else's change to the rest stays.
  const [edits, setEdits] = useState<Record<string, unknown>>({});
  const save = useAction(
    () => ok(api.PATCH("/api/plugins/{pluginId}", { ...about(plugin), body: { settings: edits } })),
    { inline: true, done: "Saved the settings", onDone: () => setEdits({}) },
  );
  const values = { ...plugin.settings, ...edits };
  const button = mayEdit && (
    <Button type="submit" look="primary" busy={save.isPending}>
      Save settings
    </Button>
  );
  return (
    <Form guarded onSubmit={() => save.mutate()} error={save.error} buttons={button}>
      <fieldset disabled={!mayEdit} className="grid min-w-0 gap-4 sm:grid-cols-2">
        {Object.entries(plugin.manifest.settings ?? {}).map(([key, setting]) => (
          <SettingField
            key={key}
            setting={{ ...setting, label: setting.label || words(key) }}
            value={values[key]}
            onChange={(value) => setEdits((before) => ({ ...before, [key]: value }))}
          />
        ))}
      </fieldset>
    </Form>
  );
}

type Props = { setting: Setting & { label: string }; value: unknown; onChange: (value: unknown) => void };

function SettingField(props: Props) {
  const { setting, value, onChange } = props;
  const mayBind = useMay()("instance_owner");
  if (setting.type === "agent") return <AgentField {...props} />;
  if (setting.type === "project") return <ProjectField {...props} />;
  if (setting.type === "secret")
    return mayBind ? <SecretField {...props} /> : <Chosen {...props} value={value && "a"} other="A secret" />;
  if (setting.type === "boolean") {
    return (
      <Checkbox
        label={setting.label}
        hint={setting.description}
        checked={Boolean(value ?? setting.default)}
        onChange={({ target }) => onChange(target.checked)}
      />
    );
  }
  const isNumber = setting.type === "integer";
  return (
    <Field label={setting.label} hint={setting.description}>
      <input
        className="control"
        type={isNumber ? "number" : "text"}
        maxLength={10_000}
        placeholder={String(setting.default ?? (setting.required ? "Required" : ""))}
        value={String(value ?? "")}
        onChange={({ target }) => onChange(isNumber && target.value ? Number(target.value) : target.value)}
        {...VERBATIM}
      />
    </Field>
  );
}

/** A value that is not among the choices stays on offer as `other`. */
function Chosen({ setting, value, onChange, choices = [], other }: Props & { choices?: Choice[]; other: string }) {
  const chosen = String(value ?? "");
  const isListed = !chosen || choices.some((choice) => choice.value === chosen);
  return (
    <Field label={setting.label} hint={setting.description}>
      <Select
        none={setting.required ? "Required" : "None"}
        choices={isListed ? choices : [...choices, { value: chosen, label: other }]}
        value={chosen}
        onChange={({ target }) => onChange(target.value)}
      />
    </Field>
  );
}

const choice = ({ id, name }: { id: string; name: string }) => ({ value: id, label: name });

function AgentField(props: Props) {
  return <Chosen {...props} choices={employed(useAgents().data).map(choice)} other="A former agent" />;
}

function ProjectField(props: Props) {
  return <Chosen {...props} choices={useProjects().data?.map(choice)} other="A deleted project" />;
}

function SecretField({ setting, value, onChange }: Props) {
  const secrets = useSecrets(useCompany().id, { includeInstance: true }).data;
  return (
    <Chosen
      setting={{ ...setting, description: `${setting.description ?? ""} Store it under Secrets first.` }}
      value={(value as { secretId?: string } | undefined)?.secretId}
      onChange={(secretId) => onChange(secretId && { type: "secret_ref", secretId })}
      choices={secrets?.map(choice)}
      other={secrets ? "A deleted secret" : "Loading…"}
    />
  );
}
