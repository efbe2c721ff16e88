import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Checkbox, CountInput, Field, Form, type Values } from "@/design/Form";
import { editsTo } from "@/lib/edits";

const SWITCHES = [
  {
    name: "requireBoardApprovalForNewAgents",
    label: "Hires need approval",
    hint: "Without it, an agent that may hire does so at once, unless the hire has another command or a larger budget than its own.",
  },
  {
    name: "requireBoardApprovalForStrategy",
    label: "Strategies need approval",
    hint: "The tasks proposed under a strategy do not start until it is approved.",
  },
  {
    name: "requireBoardApprovalForOrgChanges",
    label: "Changes to the org chart need approval",
    hint: "Without it, a manager can move, retitle and terminate the agents below it.",
  },
] as const;

export function ApprovalSettings() {
  // As it was when the fields were filled in.
  const [company, setCompany] = useState(useCompany());
  const save = useAction(
    (values: Values) => {
      const switches = Object.fromEntries(SWITCHES.map(({ name }) => [name, values.checked(name)]));
      const body = editsTo(company, { ...switches, approvalExpiryDays: values.count("days")! });
      return ok(api.PATCH("/api/companies/{companyId}", { params: { path: { companyId: company.id } }, body }));
    },
    { inline: true, done: "Saved", onDone: setCompany },
  );
  const button = (
    <Only least="admin">
      <Button type="submit" busy={save.isPending}>
        Update approvals
      </Button>
    </Only>
  );
  return (
    <Form guarded onSubmit={save.mutate} error={save.error} buttons={button}>
      <div key={company.updatedAt} className="space-y-3">
        <div>
          {SWITCHES.map((each) => (
            <Checkbox key={each.name} {...each} defaultChecked={company[each.name]} />
          ))}
        </div>
        <Field label="Days until a request expires" hint="One that nobody decides ends as if it had been rejected.">
          <CountInput name="days" required max={365} defaultValue={company.approvalExpiryDays} />
        </Field>
      </div>
    </Form>
  );
}
