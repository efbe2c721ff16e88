import { allPages, api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Loaded } from "@/design/States";
import { DOLLARS_INPUT, microsOf, TOKEN_FIELDS, TOKEN_KINDS, type TokenKind } from "./amounts";

const MONEY = { billedMicros: "Billed, in dollars", listMicros: "List price, in dollars" };
type Money = keyof typeof MONEY;
const MONEY_FIELDS = Object.keys(MONEY) as Money[];

/** A figure of an entry with all its corrections, or undefined if none of them knows it. */
function asCorrected(entries: Schemas["CostEvent"][], field: Money | TokenKind) {
  const parts = entries.map((entry) => entry[field]).filter((part) => part !== null);
  return parts.length ? parts.reduce((sum, part) => sum + part) : undefined;
}

export function CorrectDialog({ entryId, onClose }: { entryId: string; onClose: () => void }) {
  const companyId = useCompany().id;
  const query = { entry: entryId, from: "1970-01-01T00:00:00Z" };
  const history = useLiveQuery(
    ["cost-entry", entryId],
    (path) =>
      allPages((page) =>
        ok(api.GET("/api/companies/{companyId}/cost-events", { params: { path, query: { ...query, ...page } } })),
      ),
    { on: ["cost"] },
  );

  function save(values: Values, idempotencyKey: string) {
    const body: Schemas["Correction"] = { note: values.text("note"), idempotencyKey };
    for (const field of MONEY_FIELDS) body[field] = values.text(field) ? microsOf(values.text(field)) : null;
    for (const field of TOKEN_FIELDS) body[field] = values.count(field);
    const params = { path: { companyId, costEventId: entryId } };
    return ok(api.POST("/api/companies/{companyId}/cost-events/{costEventId}/corrections", { params, body }));
  }

  return (
    <FormDialog title="Correct an entry" action="Enter correction" save={save} onClose={onClose}>
      <p className="text-muted">Say what it should have said. It stays, and a new entry holds the differences.</p>
      <Field label="Why">
        <input className="control" name="note" required maxLength={1000} placeholder="The provider's invoice" />
      </Field>
      <Loaded query={history}>
        {(entries) => (
          <div className="grid grid-cols-2 gap-3">
            {MONEY_FIELDS.map((field) => {
              const micros = asCorrected(entries, field);
              const start = micros === undefined ? undefined : micros / 1e6;
              return (
                <Field key={field} label={MONEY[field]}>
                  <input
                    className="control"
                    name={field}
                    defaultValue={start}
                    placeholder="Unknown"
                    {...DOLLARS_INPUT}
                  />
                </Field>
              );
            })}
            {entries.some((entry) => entry.kind === "usage") &&
              TOKEN_FIELDS.map((field) => (
                <Field key={field} label={`${TOKEN_KINDS[field]} tokens`}>
                  <input
                    className="control"
                    name={field}
                    type="number"
                    inputMode="numeric"
                    min={0}
                    max={1e11}
                    defaultValue={asCorrected(entries, field)}
                  />
                </Field>
              ))}
          </div>
        )}
      </Loaded>
    </FormDialog>
  );
}
