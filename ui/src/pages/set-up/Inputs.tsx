import { useState } from "react";
import { useCompany } from "@/api/company";
import type { Schemas } from "@/api/types";
import { Field, Select, type Values } from "@/design/Form";
import { Section } from "@/design/Page";
import { someOf } from "@/domain/tally";
import { useSecrets, type Secret } from "../secrets/queries";

type Input = Schemas["EnvInput"];

/** Read them back with `chosenValues`. */
export function Inputs({ inputs }: { inputs: Input[] }) {
  const secrets = useSecrets(useCompany().id, { includeInstance: true }).data ?? [];
  return (
    <Section title="Secrets and values">
      <div className="card space-y-4 p-4 wrap-anywhere">
        {inputs.map((input) => (
          <InputField key={input.key} input={input} secrets={secrets} />
        ))}
      </div>
    </Section>
  );
}

export function chosenValues(inputs: Input[], values: Values) {
  const filled = (prefix: string) =>
    Object.fromEntries(
      inputs.map(({ key }) => [key, values.exact(`${prefix}:${key}`)] as const).filter(([, value]) => value),
    );
  return { secretValues: filled("secret"), plainValues: filled("plain"), secretIds: filled("stored") };
}

function InputField({ input, secrets }: { input: Input; secrets: Secret[] }) {
  const { key, kind, description, usedBy, isSupplied } = input;
  const [storedId, setStoredId] = useState("");
  const isRequired = input.requirement === "required" && !isSupplied;
  const canBeStored = kind === "secret" && secrets.length > 0;
  return (
    <div className={`grid items-start gap-2 ${canBeStored ? "sm:grid-cols-[minmax(0,1fr)_13rem]" : ""}`}>
      <Field label={key} hint={[description, `For ${someOf(usedBy)}`].filter(Boolean).join(" · ")}>
        <input
          name={`${kind}:${key}`}
          type={kind === "secret" ? "password" : "text"}
          className="control disabled:opacity-50"
          autoComplete={kind === "secret" ? "new-password" : "off"}
          autoCapitalize="none"
          spellCheck={false}
          required={isRequired}
          disabled={Boolean(storedId)}
          placeholder={
            storedId ? "The stored secret" : isSupplied ? "Came with the import" : isRequired ? "Required" : "Optional"
          }
        />
      </Field>
      {canBeStored && (
        <Select
          name={`stored:${key}`}
          aria-label={`Stored secret for ${key}`}
          className="sm:mt-6"
          none="Or a stored secret…"
          choices={secrets.map(({ id, name, companyId }) => ({
            value: id,
            label: companyId ? name : `${name} (server's)`,
          }))}
          value={storedId}
          onChange={({ target }) => setStoredId(target.value)}
        />
      )}
    </div>
  );
}
