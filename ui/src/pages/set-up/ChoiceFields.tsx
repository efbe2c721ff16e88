import { Field } from "@/design/Form";
import type { Adapter } from "../agent/adapters";
import { settingsOf } from "../agent/configSchema";
import { AccountPicker } from "../models/AccountPicker";
import type { Typed } from "./choices";

type Props = {
  adapter: Adapter | undefined;
  typed: Typed;
  /** What applies while a field is empty. */
  otherwise: { model: string; budget: string; account?: string };
  needsBudget?: boolean;
  onChange: (change: Partial<Typed>) => void;
};

/** A budget, and a model and an account if the runtime takes them. */
export function ChoiceFields({ adapter, typed, otherwise, needsBudget, onChange }: Props) {
  const providers = adapter?.capabilities.gatewayProviders ?? [];
  const takesModel = adapter && settingsOf(adapter.configSchema).some(({ key }) => key === "model");
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Monthly budget, in dollars" hint="For one agent. 0 means no limit.">
          <input
            className="control"
            type="number"
            inputMode="decimal"
            min={0}
            max={1e9}
            step={0.01}
            required={needsBudget}
            placeholder={otherwise.budget}
            value={typed.budget}
            onChange={({ target }) => onChange({ budget: target.value })}
          />
        </Field>
        {takesModel && (
          <Field label="Model">
            <input
              className="control"
              maxLength={200}
              autoCapitalize="none"
              spellCheck={false}
              placeholder={otherwise.model}
              value={typed.model}
              onChange={({ target }) => onChange({ model: target.value })}
            />
          </Field>
        )}
      </div>
      {providers.length > 0 && (
        <AccountPicker
          label="Model account"
          hint="With one, each call must fit the budget before it is sent."
          none={otherwise.account}
          providers={providers}
          value={typed.account}
          onChange={(account) => onChange({ account })}
        />
      )}
    </>
  );
}
