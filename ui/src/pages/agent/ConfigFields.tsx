import { ChevronRight } from "lucide-react";
import { Checkbox, Field, Select } from "@/design/Form";
import { words } from "@/lib/words";
import { AccountPicker } from "@/pages/models/AccountPicker";
import { VariablesInput } from "@/pages/secrets/VariablesInput";
import type { Adapter, Config } from "./adapters";
import { ListInput, PairsInput, VERBATIM } from "./ConfigLists";
import { settingsOf, type Setting } from "./configSchema";
import { WithCode } from "@/domain/WithCode";

type Props = { adapter: Adapter; config: Config; onChange: (config: Config) => void };

/** The form for any adapter's config. A setting that is left empty is left out, and so keeps its default. */
export function ConfigFields({ adapter, config, onChange }: Props) {
  const settings = settingsOf(adapter.configSchema);
  const advanced = settings.filter((setting) => setting.advanced);
  const input = (setting: Setting) => (
    <SettingInput
      key={setting.key}
      adapter={adapter}
      setting={setting}
      value={config[setting.key]}
      onChange={(value) => onChange({ ...config, [setting.key]: value === "" ? undefined : value })}
    />
  );
  return (
    <>
      {adapter.caveat && <p className="text-muted">{adapter.caveat}</p>}
      {settings.filter((setting) => !setting.advanced).map(input)}
      {advanced.length > 0 && (
        // The browser cannot point at a mistake that is folded away.
        <details className="group" onInvalidCapture={(event) => (event.currentTarget.open = true)}>
          <summary className="flex w-fit list-none items-center gap-1 py-1 font-medium text-muted hover:text-ink">
            <ChevronRight size={14} className="group-open:rotate-90" />
            Advanced
          </summary>
          <div className="mt-3 space-y-4">{advanced.map(input)}</div>
        </details>
      )}
    </>
  );
}

// A schema lists choices by the alphabet, which is no order for a scale.
const SCALE = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

function choicesOf(setting: Setting) {
  return (setting.enum as string[])
    .filter(Boolean)
    .sort((a, b) => SCALE.indexOf(a) - SCALE.indexOf(b))
    .map((value) => ({
      value,
      label: value === "xhigh" ? "Extra high" : /^[A-Z]+$/.test(value) ? value : words(value),
    }));
}

/** What leaving a choice empty means. One of the choices may itself be called "default". */
function defaultOf(setting: Setting) {
  const choice = choicesOf(setting).find(({ value }) => value === setting.default);
  return choice ? `Default: ${choice.label}` : setting.enum?.includes("default") ? "Not set" : "Default";
}

/** A whole command line is easily typed where only the program goes. A path may have a space too, so it is only a hint. */
function commandLineHint(adapter: Adapter, setting: Setting, typed: string) {
  if (setting.key !== "command" || !/\S\s+\S/.test(typed)) return undefined;
  const list = settingsOf(adapter.configSchema).find(({ key }) => key === "args" || key === "extraArgs");
  return list && `All of this is read as the program's name. Arguments go under “${list.label}”, one to a row.`;
}

type InputProps = { adapter: Adapter; setting: Setting; value: unknown; onChange: (value: unknown) => void };

function SettingInput({ adapter, setting, value, onChange }: InputProps) {
  const { label, description } = setting;
  const about = { label, hint: description && <WithCode text={description} /> };
  const typed = {
    className: "control",
    value: String(value ?? ""),
    placeholder: String(setting.default ?? ""),
    maxLength: setting.maxLength,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  switch (setting.kind) {
    case "switch":
      return (
        <Checkbox
          label={label}
          hint={about.hint}
          checked={Boolean(value ?? setting.default)}
          onChange={(event) => onChange(event.target.checked)}
        />
      );
    case "choice":
      return (
        <Field {...about}>
          <Select
            none={defaultOf(setting)}
            choices={choicesOf(setting)}
            value={typed.value}
            onChange={typed.onChange}
          />
        </Field>
      );
    case "number":
      return (
        <Field {...about}>
          <input
            {...typed}
            type="number"
            min={setting.minimum}
            max={setting.maximum}
            step={setting.type === "integer" ? 1 : "any"}
            value={typeof value === "number" ? value : ""}
            onChange={(event) => onChange(event.target.value && Number(event.target.value))}
          />
        </Field>
      );
    case "line":
      return (
        <Field {...about} hint={commandLineHint(adapter, setting, typed.value) ?? about.hint}>
          <input {...typed} autoCapitalize="off" autoCorrect="off" spellCheck={false} />
        </Field>
      );
    case "text":
      return (
        <Field {...about}>
          <textarea {...typed} rows={3} />
        </Field>
      );
    case "list":
      return <ListInput {...about} value={(value ?? setting.default ?? []) as string[]} onChange={onChange} />;
    case "pairs":
      return <PairsInput {...about} value={(value ?? setting.default ?? {}) as Config} onChange={onChange} />;
    case "variables":
      return <VariablesInput {...about} value={(value ?? {}) as Config} onChange={onChange} />;
    case "account":
      return (
        <AccountPicker
          {...about}
          providers={adapter.capabilities.gatewayProviders ?? []}
          value={typed.value}
          onChange={onChange}
        />
      );
    case "secret":
      // What is stored comes as an object, and is kept until something is typed over it.
      return (
        <Field {...about}>
          <input
            {...typed}
            {...VERBATIM}
            value={typeof value === "string" ? value : ""}
            placeholder={value ? "Hidden" : "None"}
          />
        </Field>
      );
    case "json":
      return (
        <Field {...about} label={`${label} (JSON)`}>
          <textarea
            className="control font-mono"
            rows={4}
            {...VERBATIM}
            defaultValue={JSON.stringify(value, null, 2)}
            placeholder={JSON.stringify(setting.default)}
            onChange={({ target }) => {
              try {
                onChange(target.value.trim() ? JSON.parse(target.value) : undefined);
                target.setCustomValidity("");
              } catch {
                target.setCustomValidity("This is not valid JSON.");
              }
            }}
          />
        </Field>
      );
  }
}
