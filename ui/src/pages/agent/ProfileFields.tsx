import { choosable, useAgents } from "@/api/queries";
import type { Agent } from "@/api/types";
import { BudgetInput, Field, Select, type Values } from "@/design/Form";
import { ROLES, words } from "@/lib/words";

export function NameAndRole({
  name,
  role,
  autoFocus,
}: Partial<Pick<Agent, "name" | "role">> & { autoFocus?: boolean }) {
  return (
    <>
      <Field label="Name">
        <input
          name="name"
          className="control"
          required
          maxLength={200}
          autoComplete="off"
          autoFocus={autoFocus}
          defaultValue={name}
        />
      </Field>
      <Field label="Role">
        <Select name="role" defaultValue={role} choices={ROLES.map((value) => ({ value, label: words(value) }))} />
      </Field>
    </>
  );
}

export function BudgetField({ cents }: { cents?: number }) {
  return (
    <Field label="Monthly budget in dollars" hint="The agent is paused when it has spent this.">
      <BudgetInput name="budget" cents={cents} />
    </Field>
  );
}

/** Who an agent is and where it sits. Read it back with `profileOf`. */
export function ProfileFields({ agent, reportsTo }: { agent?: Agent; reportsTo?: string | null }) {
  const managers = choosable(useAgents().data, reportsTo).filter((each) => each.id !== agent?.id);
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <NameAndRole name={agent?.name} role={agent?.role} autoFocus={!agent} />
      <Field label="Title">
        <input
          name="title"
          className="control"
          maxLength={200}
          placeholder="Optional"
          defaultValue={agent?.title ?? ""}
        />
      </Field>
      <Field label="Reports to">
        <Select
          name="reportsTo"
          none="The board"
          defaultValue={reportsTo ?? ""}
          choices={managers.map(({ id, name }) => ({ value: id, label: name }))}
        />
      </Field>
    </div>
  );
}

export function profileOf(values: Values) {
  return {
    name: values.text("name"),
    role: values.text("role") as Agent["role"],
    title: values.optional("title"),
    reportsTo: values.optional("reportsTo"),
  };
}
