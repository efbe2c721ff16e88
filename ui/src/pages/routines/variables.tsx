import { useState, type ComponentProps } from "react";
import { Checkbox, Field, Select, type Values } from "@/design/Form";
import { choicesOf } from "@/lib/words";
import type { Variable } from "./queries";

const TYPES = ["text", "textarea", "number", "boolean", "select", "date"];
const BUILT_IN = ["date", "timestamp"];

function placeholders(text: string) {
  return [...text.matchAll(/\{\{ *([A-Za-z]\w*(?:\.\w+)*) *\}\}/g)].map((found) => found[1]!);
}

/** Those that the text now names, and those that were declared without a placeholder. */
export function variablesOf(text: string, declared: Variable[], formerText: string): Variable[] {
  const former = placeholders(formerText);
  const names = [
    ...placeholders(text).filter((name) => !BUILT_IN.includes(name) || declared.some((each) => each.name === name)),
    ...declared.map(({ name }) => name).filter((name) => !former.includes(name)),
  ];
  return [...new Set(names)].map((name) => declared.find((each) => each.name === name) ?? { name });
}

export function VariableFields({ variable: { name, ...variable } }: { variable: Variable }) {
  const [type, setType] = useState(variable.type ?? "text");
  return (
    <fieldset className="min-w-0 space-y-2 rounded-md border p-3">
      <legend className="px-1 font-mono text-xs wrap-anywhere">{`{{${name}}}`}</legend>
      <div className="grid grid-cols-2 gap-4">
        <Field label="Type">
          <Select
            name={`type ${name}`}
            choices={choicesOf(TYPES)}
            value={type}
            onChange={({ target }) => setType(target.value as typeof type)}
          />
        </Field>
        <Field label="Default">
          <ValueInput
            name={`default ${name}`}
            variable={{ ...variable, name, type: type === "select" ? "text" : type }}
          />
        </Field>
      </div>
      {type === "select" && (
        <Field label="Options" hint="One to a line.">
          <textarea name={`options ${name}`} className="control" required defaultValue={variable.options?.join("\n")} />
        </Field>
      )}
      <Checkbox name={`required ${name}`} label="Required" defaultChecked={variable.required ?? true} />
    </fieldset>
  );
}

export function readVariable(values: Values, { name, label = null, defaultValue = null }: Variable): Variable {
  const typed = values.optional(`default ${name}`);
  return {
    name,
    label,
    type: values.text(`type ${name}`) as Variable["type"],
    defaultValue: typed === String(defaultValue) ? defaultValue : typed,
    required: values.checked(`required ${name}`),
    options: values
      .text(`options ${name}`)
      .split(/\s*\n\s*/)
      .filter(Boolean),
  };
}

type InputProps = Pick<ComponentProps<"input">, "id" | "name" | "required"> & { variable: Variable };

export function ValueInput({ variable: { type, options = [], defaultValue }, ...rest }: InputProps) {
  const shared = { ...rest, className: "control", defaultValue: String(defaultValue ?? "") };
  if (type === "textarea") return <textarea {...shared} rows={3} maxLength={10_000} />;
  if (type === "select" || type === "boolean") {
    const choices = (type === "select" ? options : ["true", "false"]).map((value) => ({ value, label: value }));
    return <Select {...shared} none="" choices={choices} />;
  }
  return <input {...shared} type={type} step="any" maxLength={10_000} />;
}
