import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { employed, useAgents, useProjects } from "@/api/queries";
import { Field, Select, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { DOLLARS_INPUT, microsOf } from "./amounts";

const choicesOf = (rows: { id: string; name: string }[] = []) =>
  rows.map(({ id, name }) => ({ value: id, label: name }));

/** A cost that is not for tokens, such as a rented machine. */
export function AddCostDialog({ onClose }: { onClose: () => void }) {
  const companyId = useCompany().id;
  const agents = employed(useAgents().data);
  const projects = useProjects().data;
  const [today] = useState(() => new Date().toISOString().slice(0, 10));

  function save(values: Values, idempotencyKey: string) {
    const day = values.text("day");
    const body = {
      kind: "other" as const,
      billingType: "fixed" as const,
      model: values.text("what"),
      provider: values.text("payee"),
      costMicros: microsOf(values.text("amount")),
      occurredAt: day === today ? null : `${day}T12:00:00Z`,
      agentId: values.text("agent"),
      projectId: values.optional("project"),
      billingCode: values.optional("code"),
      note: values.optional("note"),
      idempotencyKey,
    };
    return ok(api.POST("/api/companies/{companyId}/cost-events", { params: { path: { companyId } }, body }));
  }

  return (
    <FormDialog title="Add a cost" action="Add cost" save={save} onClose={onClose}>
      <p className="text-muted">For anything but tokens. It counts against budgets like any other cost.</p>
      <div className="grid grid-cols-2 gap-3">
        <Field label="For what">
          <input className="control" name="what" required maxLength={200} placeholder="A build server" />
        </Field>
        <Field label="Paid to">
          <input className="control" name="payee" required maxLength={200} />
        </Field>
        <Field label="Amount, in dollars">
          <input className="control" name="amount" required {...DOLLARS_INPUT} />
        </Field>
        <Field label="Day, in UTC">
          <input
            className="control"
            name="day"
            type="date"
            required
            min="1970-01-01"
            max={today}
            defaultValue={today}
          />
        </Field>
        <Field label="Agent">
          <Select name="agent" required none="Choose…" choices={choicesOf(agents)} />
        </Field>
        <Field label="Project">
          <Select name="project" none="None" choices={choicesOf(projects)} />
        </Field>
        <Field label="Billing code">
          <input className="control" name="code" maxLength={200} />
        </Field>
        <Field label="Note">
          <input className="control" name="note" maxLength={1000} />
        </Field>
      </div>
    </FormDialog>
  );
}
