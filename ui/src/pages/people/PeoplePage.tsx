import { Link } from "@tanstack/react-router";
import { UserPlus } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { shownName } from "@/api/people";
import { useAttention, useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import { Button, buttonClass } from "@/design/Button";
import { Field, Select, type Values } from "@/design/Form";
import { Page, Section } from "@/design/Page";
import { ShownOnceDialog } from "@/design/ShownOnceDialog";
import { Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";
import { PersonRow } from "./PersonRow";
import { addressOf, ROLES, useRoleChoices, type Role } from "./roles";

export default function PeoplePage() {
  const [inviting, setInviting] = useState(false);
  const actions = (
    <>
      <Link to={usePaths().account} className={buttonClass("quiet")}>
        Your account
      </Link>
      <Only least="admin">
        <Button look="primary" icon={UserPlus} onClick={() => setInviting(true)}>
          Invite
        </Button>
      </Only>
    </>
  );
  return (
    <Page title="People" actions={actions}>
      <div className="mx-auto max-w-3xl space-y-7">
        <Loaded query={useAttention()}>
          {({ people }) => (
            <ul aria-label="People" className="card divide-y">
              {people.map((person) => person.role && <PersonRow key={person.id} person={person} role={person.role} />)}
            </ul>
          )}
        </Loaded>
        <Only least="admin">
          <Invitations />
        </Only>
      </div>
      {inviting && <InviteDialog onClose={() => setInviting(false)} />}
    </Page>
  );
}

function Invitations() {
  const companyId = useCompany().id;
  const open = useLiveQuery(
    ["invitations"],
    (path) => ok(api.GET("/api/companies/{companyId}/invitations", { params: { path } })),
    { on: ["person"] },
  );
  const revoke = useAction(
    (invitationId: string) =>
      ok(
        api.DELETE("/api/companies/{companyId}/invitations/{invitationId}", {
          params: { path: { companyId, invitationId } },
        }),
      ),
    { done: "Invitation revoked" },
  );
  if (open.data?.length === 0) return null;
  return (
    <Section title="Open invitations">
      <Loaded query={open}>
        {(all) => (
          <ul className="card divide-y">
            {all.map(({ id, name, role, inviterName, expiresAt }) => (
              <li key={id} className="row">
                <div className="min-w-0 flex-1">
                  <p className="truncate font-medium">{name}</p>
                  <p className="text-xs wrap-anywhere text-muted">
                    {words(role)} · {shownName(inviterName)} made it · Until{" "}
                    {new Date(expiresAt).toLocaleDateString(undefined, { dateStyle: "medium" })}
                  </p>
                </div>
                <Button
                  look="danger"
                  busy={revoke.isPending && revoke.variables === id}
                  onClick={() => revoke.mutate(id)}
                >
                  Revoke
                </Button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

const LIFETIMES = Object.entries({ 1: "A day", 7: "A week", 30: "30 days" }).map(([value, label]) => ({
  value,
  label,
}));

function InviteDialog({ onClose }: { onClose: () => void }) {
  const path = { companyId: useCompany().id };
  const [role, setRole] = useState<Role>("member");
  async function invite(values: Values) {
    const body = { name: values.text("name"), role, expiresInDays: values.count("days")! };
    return addressOf((await ok(api.POST("/api/companies/{companyId}/invitations", { params: { path }, body }))).link);
  }
  return (
    <ShownOnceDialog title="Invite a person" action="Make link" noun="link" make={invite} onClose={onClose}>
      <Field label="Name" hint="No email is sent. You get a link that works once, for whoever has it.">
        <input name="name" className="control" required maxLength={200} autoComplete="off" />
      </Field>
      <Field label="Role" hint={ROLES[role].about}>
        <Select choices={useRoleChoices()} value={role} onChange={(event) => setRole(event.target.value as Role)} />
      </Field>
      <Field label="Expires after">
        <Select name="days" choices={LIFETIMES} defaultValue="7" />
      </Field>
    </ShownOnceDialog>
  );
}
