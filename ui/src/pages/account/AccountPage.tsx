import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Avatar } from "@/design/Marks";
import { Page, Section } from "@/design/Page";
import { ShownOnceDialog } from "@/design/ShownOnceDialog";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { KeyRow } from "../agent/KeysView";
import { EmailField, PasswordField } from "../entry/Doorway";
import { ACCOUNT, KEYS, SESSIONS } from "./queries";
import { SignOutButton } from "./SignOutButton";

export default function AccountPage() {
  const query = useQuery(ACCOUNT);
  return (
    <Page title="Your account">
      <div className="mx-auto max-w-2xl space-y-7">
        <Loaded query={query}>{(account) => <Profile account={account} />}</Loaded>
        <Sessions />
        <Keys />
      </div>
    </Page>
  );
}

function Profile({ account }: { account: Schemas["Account"] }) {
  const [editing, setEditing] = useState<"name" | "password">();
  const close = () => setEditing(undefined);
  const rename = (values: Values) => ok(api.PATCH("/api/account", { body: { name: values.text("name") } }));
  function setPassword(values: Values) {
    const passwords = { password: values.exact("password"), currentPassword: values.exact("current") || null };
    return ok(api.POST("/api/account/password", { body: { email: values.text("email"), ...passwords } }));
  }
  return (
    <div className="card flex flex-wrap items-center gap-3 p-4">
      <Avatar name={shownName(account.name)} size={36} />
      <div className="min-w-0 flex-1 basis-44 wrap-anywhere">
        <p className="font-medium">{shownName(account.name)}</p>
        <p className="text-muted">{account.email ?? "Set a password to sign in from any device."}</p>
      </div>
      <div className="flex gap-2">
        <Button onClick={() => setEditing("name")}>Rename</Button>
        <Button onClick={() => setEditing("password")}>{account.email ? "Change password" : "Set a password"}</Button>
      </div>
      {editing === "name" && (
        <FormDialog title="Your name" action="Save" save={rename} onClose={close}>
          <Field label="Name">
            <input name="name" className="control" required maxLength={200} defaultValue={account.name} />
          </Field>
        </FormDialog>
      )}
      {editing === "password" && (
        <FormDialog title="Your password" action="Save password" save={setPassword} onClose={close}>
          <EmailField defaultValue={account.email ?? ""} hint="You sign in with it. Nothing is sent to it." />
          {account.email && <PasswordField label="Current password" name="current" />}
          <PasswordField label="New password" isNew />
          <p className="text-muted">Your other browsers are signed out.</p>
        </FormDialog>
      )}
    </div>
  );
}

// The first that fits, since each browser also claims to be those after it.
const BROWSERS = Object.entries({ Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" });
const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

function deviceOf(userAgent: string | null) {
  const browser = BROWSERS.find(([mark]) => userAgent?.includes(mark))?.[1] ?? "A browser";
  const system = SYSTEMS.find((mark) => userAgent?.includes(mark));
  return system ? `${browser} on ${system}` : browser;
}

function Sessions() {
  const end = useAction(
    (sessionId: string) => ok(api.DELETE("/api/account/sessions/{sessionId}", { params: { path: { sessionId } } })),
    { done: "That browser is signed out" },
  );
  const query = useQuery(SESSIONS);
  return (
    <Section title="Sessions">
      <Loaded query={query}>
        {(sessions) => (
          <ul className="card divide-y">
            {sessions.map((session) => (
              <li key={session.id} className="row">
                <div className="min-w-0 flex-1">
                  <p className="truncate font-medium">{deviceOf(session.userAgent)}</p>
                  <p className="text-xs wrap-anywhere text-muted">
                    {session.isCurrent ? "This browser" : session.address} · Signed in <Ago time={session.createdAt} />
                  </p>
                </div>
                {session.isCurrent ? (
                  <SignOutButton />
                ) : (
                  <Button busy={end.isPending && end.variables === session.id} onClick={() => end.mutate(session.id)}>
                    End session
                  </Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

async function makeKey(values: Values) {
  return (await ok(api.POST("/api/account/keys", { body: { name: values.text("name") } }))).token!;
}

function Keys() {
  const [making, setMaking] = useState(false);
  const query = useQuery(KEYS);
  return (
    <Section title="Keys" aside={<Button onClick={() => setMaking(true)}>New key</Button>}>
      <Loaded query={query}>
        {(keys) => (
          <ul className="card divide-y">
            {keys.map((key) => (
              <KeyRow
                key={key.id}
                apiKey={key}
                send={() => ok(api.DELETE("/api/account/keys/{keyId}", { params: { path: { keyId: key.id } } }))}
              />
            ))}
            {!keys.length && <li className="row text-muted">A key lets a script or the command line act as you.</li>}
          </ul>
        )}
      </Loaded>
      {making && (
        <ShownOnceDialog title="New key" action="Make key" noun="key" make={makeKey} onClose={() => setMaking(false)}>
          <Field label="Name" hint="Say where it will be used. It can do all that you can.">
            <input name="name" className="control" required maxLength={200} autoComplete="off" />
          </Field>
        </ShownOnceDialog>
      )}
    </Section>
  );
}
