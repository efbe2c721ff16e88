import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Field, Select, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { editsTo } from "@/lib/edits";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { useSecrets, type Secret } from "@/pages/secrets/queries";
import { about, PROVIDERS, type Account, type Provider } from "./queries";

const PASTED = "pasted";

type Props = {
  account?: Account;
  /** Those on offer for a new one. */
  providers?: Provider[];
  onSaved?: (account: Account) => void;
  onClose: () => void;
};

export default function AccountDialog({ account, providers, onSaved, onClose }: Props) {
  const params = { path: { companyId: useCompany().id } };
  const secrets = useSecrets(params.path.companyId, { includeInstance: true }).data;
  const [source, setSource] = useState(account ? (account.secretId ?? "") : PASTED);

  async function save(values: Values, idempotencyKey: string) {
    const fields = {
      name: values.text("name"),
      baseUrl: values.optional("baseUrl"),
      ...(source !== PASTED && { secretId: source || null }),
    };
    // The account comes first, so that one which is refused leaves no secret behind.
    const body = { ...fields, provider: values.text("provider") as Provider, idempotencyKey };
    let saved = account ?? (await ok(api.POST("/api/companies/{companyId}/model-accounts", { params, body })));
    const change = (patch: Partial<typeof fields>) =>
      ok(api.PATCH("/api/model-accounts/{modelAccountId}", { ...about(saved), body: patch }));
    if (account || "deduplicated" in saved) saved = await change(editsTo(saved, fields));
    if (source === PASTED) {
      const key = { name: freeName(`${saved.name.slice(0, 180)} key`, secrets), value: values.text("key") };
      const secret = await ok(api.POST("/api/companies/{companyId}/secrets", { params, body: key }));
      setSource(secret.id);
      saved = await change({ secretId: secret.id });
    }
    onSaved?.(saved);
  }

  const stored = secrets?.map(({ id, name, companyId }) => ({
    value: id,
    label: `${companyId ? "Secret" : "Instance secret"}: ${name}`,
  }));
  // Its present secret stays on offer, so that saving does not silently clear it.
  const present = account?.secretId && !stored?.some(({ value }) => value === account.secretId) && account.secretId;
  const sources = [
    { value: PASTED, label: "Paste a key" },
    ...(present ? [{ value: present, label: account.secretName ?? "A deleted secret" }] : []),
    ...(stored ?? []),
    { value: "", label: "None, for a server that needs no key" },
  ];
  const remove = account && (() => ok(api.DELETE("/api/model-accounts/{modelAccountId}", about(account))));
  return (
    <EditDialog
      noun="model account"
      caution="Only one that no agent uses can be deleted. Its secret stays."
      save={save}
      remove={remove}
      onClose={onClose}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Name">
          <input
            name="name"
            className="control"
            required
            maxLength={200}
            autoComplete="off"
            defaultValue={account?.name}
          />
        </Field>
        <Field label="Provider" hint={!account && "The API that it speaks. For most local servers, OpenAI."}>
          <Select
            name="provider"
            disabled={Boolean(account)}
            defaultValue={account?.provider}
            choices={(providers ?? (Object.keys(PROVIDERS) as Provider[])).map((value) => ({
              value,
              label: PROVIDERS[value],
            }))}
          />
        </Field>
      </div>
      <Field label="Base URL" hint="For a proxy or a local server, such as http://localhost:11434/v1.">
        <input
          name="baseUrl"
          type="url"
          className="control"
          maxLength={2000}
          placeholder="The provider's own"
          defaultValue={account?.baseUrl}
          {...VERBATIM}
        />
      </Field>
      <Field label="Key">
        <Select choices={sources} value={source} onChange={({ target }) => setSource(target.value)} />
      </Field>
      {source === PASTED && (
        <Field label="API key" hint="It is stored as a secret. Agents never see it.">
          <input
            name="key"
            className="control font-mono [-webkit-text-security:disc]"
            required
            minLength={6}
            maxLength={10_000}
            {...VERBATIM}
          />
        </Field>
      )}
    </EditDialog>
  );
}

function freeName(stem: string, secrets: Secret[] = []) {
  const taken = new Set(secrets.map(({ name }) => name.toLowerCase()));
  let name = stem;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem} ${number}`;
  return name;
}
