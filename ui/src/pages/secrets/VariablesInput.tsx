import { useState, type ReactNode } from "react";
import { useCompany } from "@/api/company";
import { Select } from "@/design/Form";
import { NameInput, Rows, VERBATIM } from "@/pages/agent/ConfigLists";
import { useSecrets, type Secret } from "./queries";

export type Variables = Record<string, unknown>;

type Binding = { type: "secret_ref"; secretId: string; version: number | "latest" };

/** `hidden` is what the server sent in place of a plain value. Sent back under the same name, it keeps that value. */
type Row = { name: string; text: string; hidden?: unknown; binding?: Binding };

const KEPT_VERSIONS = 100;

function rowOf([name, held]: [string, unknown]): Row {
  if (typeof held === "string") return { name, text: held };
  return (held as Binding).type === "secret_ref"
    ? { name, text: "", binding: held as Binding }
    : { name, text: "", hidden: held };
}

type Props = { label: string; hint: ReactNode; value: Variables; onChange: (value: Variables) => void };

/** An agent's or a project's environment. Each variable has plain text, or is bound to a secret. */
export function VariablesInput({ value, onChange, ...group }: Props) {
  const [rows, setRows] = useState(() => Object.entries(value).map(rowOf));
  const company = useCompany();
  const known = useSecrets(company.id, { enabled: rows.length > 0, includeInstance: true }).data;
  const secrets = known ?? [];
  const groups = {
    "Company secrets": secrets.filter(({ companyId }) => companyId),
    "Instance secrets": secrets.filter(({ companyId }) => !companyId),
  };

  function change(next: Row[]) {
    setRows(next);
    const named = next.filter((row) => row.name);
    onChange(Object.fromEntries(named.map((row) => [row.name, row.binding ?? (row.text || (row.hidden ?? ""))])));
  }

  function fields(row: Row, index: number) {
    const set = (fields: Partial<Row>) => change(rows.with(index, { ...row, ...fields }));
    const { binding } = row;
    const secret = secrets.find(({ id }) => id === binding?.secretId);
    return (
      <div className="grid min-w-0 flex-1 grid-cols-2 gap-1 py-0.5 sm:auto-cols-fr sm:grid-flow-col sm:grid-cols-none sm:py-0 max-sm:[&>:first-child:nth-last-child(3)]:col-span-2">
        <NameInput
          names={rows.map(({ name }) => name)}
          index={index}
          required={Boolean(row.text || binding)}
          readOnly={Boolean(row.hidden)}
          onChange={(name) => set({ name })}
        />
        {(secrets.length > 0 || binding) && (
          <select
            aria-label={`Source ${index + 1}`}
            className="control min-w-0"
            value={binding?.secretId ?? ""}
            onChange={({ target: { value: secretId } }) =>
              set({ binding: secretId ? { type: "secret_ref", secretId, version: "latest" } : undefined })
            }
          >
            <option value="">Plain text</option>
            {binding && !secret && <option value={binding.secretId}>{known ? "A deleted secret" : "A secret"}</option>}
            {Object.entries(groups).map(
              ([label, members]) =>
                members.length > 0 && (
                  <optgroup key={label} label={label}>
                    {members.map(({ id, name, status }) => (
                      <option key={id} value={id}>
                        {status === "disabled" ? `${name} (disabled)` : name}
                      </option>
                    ))}
                  </optgroup>
                ),
            )}
          </select>
        )}
        {binding ? (
          <Select
            aria-label={`Version ${index + 1}`}
            className="min-w-0"
            none="Latest version"
            choices={versionsOf(secret, binding)}
            value={binding.version === "latest" ? "" : binding.version}
            onChange={({ target }) => set({ binding: { ...binding, version: Number(target.value) || "latest" } })}
          />
        ) : (
          <input
            aria-label={`Value ${index + 1}`}
            placeholder={row.hidden ? "Hidden" : "Value"}
            className="control min-w-0"
            value={row.text}
            onChange={({ target }) => set({ text: target.value })}
            {...VERBATIM}
          />
        )}
      </div>
    );
  }

  return (
    <Rows
      {...group}
      onAdd={() => change([...rows, { name: "", text: "" }])}
      onRemove={(index) => change(rows.toSpliced(index, 1))}
      rows={rows.map(fields)}
    />
  );
}

function versionsOf(secret: Secret | undefined, binding: Binding) {
  const latest = secret?.latestVersion ?? 0;
  const versions = new Set(Array.from({ length: Math.min(latest, KEPT_VERSIONS) }, (_, age) => latest - age));
  if (binding.version !== "latest") versions.add(binding.version);
  return [...versions].map((version) => ({ value: String(version), label: `Version ${version}` }));
}
