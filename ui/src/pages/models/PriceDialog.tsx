import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Field, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { PROVIDERS, type Price } from "./queries";

const MICROS = 1e6;

export const RATES = [
  ["inputMicros", "Input"],
  ["outputMicros", "Output"],
  ["cacheReadMicros", "Cache read"],
  ["cacheWriteMicros", "Cache write"],
] as const;

export function PriceDialog({ price, onClose }: { price?: Price; onClose: () => void }) {
  const companyId = useCompany().id;

  function save(values: Values) {
    const rate = (name: string) => (values.text(name) ? Math.round(Number(values.text(name)) * MICROS) : null);
    const body = {
      model: values.text("model"),
      provider: values.optional("provider"),
      inputMicros: rate("inputMicros")!,
      outputMicros: rate("outputMicros")!,
      cacheReadMicros: rate("cacheReadMicros"),
      cacheWriteMicros: rate("cacheWriteMicros"),
    };
    return ok(api.POST("/api/companies/{companyId}/model-prices", { params: { path: { companyId } }, body }));
  }

  const params = { path: { companyId, priceId: price?.id ?? "" } };
  const remove = price && (() => ok(api.DELETE("/api/companies/{companyId}/model-prices/{priceId}", { params })));
  const naming = { className: "control", maxLength: 200, readOnly: Boolean(price), ...VERBATIM };
  return (
    <EditDialog
      noun="price"
      caution="The published price then applies, if the model has one."
      save={save}
      remove={remove}
      onClose={onClose}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Model" hint="Its whole name, as the provider spells it.">
          <input {...naming} name="model" required defaultValue={price?.model} />
        </Field>
        <Field label="Provider">
          <input {...naming} name="provider" list="providers" placeholder="Any" defaultValue={price?.provider ?? ""} />
        </Field>
      </div>
      <datalist id="providers">
        {Object.keys(PROVIDERS).map((provider) => (
          <option key={provider} value={provider} />
        ))}
      </datalist>
      <p className="text-muted">In dollars for a million tokens, from now on. Earlier calls keep what they cost.</p>
      <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
        {RATES.map(([name, label]) => {
          const isCache = name.startsWith("cache");
          const followsInput = isCache && price?.[name] === price?.inputMicros;
          return (
            <Field key={name} label={label}>
              <input
                name={name}
                className="control"
                type="number"
                inputMode="decimal"
                min={0}
                max={MICROS}
                step={1 / MICROS}
                required={!isCache}
                placeholder={isCache ? "As input" : undefined}
                defaultValue={price && !followsInput ? price[name] / MICROS : undefined}
              />
            </Field>
          );
        })}
      </div>
    </EditDialog>
  );
}
