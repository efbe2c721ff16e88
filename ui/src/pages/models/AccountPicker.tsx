import { Plus } from "lucide-react";
import { lazy, Suspense, useState, type ReactNode } from "react";
import { Button } from "@/design/Button";
import { Field, Select } from "@/design/Form";
import { PROVIDERS, useAccounts, type Account, type Provider } from "./queries";

const AccountDialog = lazy(() => import("./AccountDialog"));

type Props = {
  label: string;
  hint: ReactNode;
  none?: string;
  providers: Provider[];
  value: string;
  onChange: (id: string) => void;
};

/** It is far down a long form, which is not yet drawn when the browser looks for the link's target. */
function arriveByLink(picker: HTMLElement | null) {
  if (!picker || location.hash !== "#model-account") return;
  picker.querySelector("select")?.focus({ preventScroll: true });
  requestAnimationFrame(() => picker.scrollIntoView({ block: "center" }));
}

/** The accounts that a runtime can use, and a way to add one without leaving the form. */
export function AccountPicker({ none = "None: its own login or key", providers, value, onChange, ...about }: Props) {
  const accounts = useAccounts().data;
  const [adding, setAdding] = useState(false);
  const [added, setAdded] = useState<Account>();
  const choices = (accounts ?? [])
    .filter(({ provider }) => providers.includes(provider))
    .map(({ id, name, provider }) => ({ value: id, label: `${name} (${PROVIDERS[provider]})` }));
  if (value && !choices.some((choice) => choice.value === value))
    choices.push({ value, label: added?.id === value ? added.name : accounts ? "A deleted account" : "Loading…" });
  return (
    <div ref={arriveByLink} className="grid grid-cols-[minmax(0,1fr)_auto] gap-2">
      <Field {...about}>
        <Select none={none} choices={choices} value={value} onChange={({ target }) => onChange(target.value)} />
      </Field>
      <Button icon={Plus} className="mt-6 md:h-8" onClick={() => setAdding(true)}>
        New account
      </Button>
      <Suspense>
        {adding && (
          <AccountDialog
            providers={providers}
            onSaved={(account) => {
              setAdded(account);
              onChange(account.id);
            }}
            onClose={() => setAdding(false)}
          />
        )}
      </Suspense>
    </div>
  );
}
