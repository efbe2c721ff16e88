import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { Button } from "@/design/Button";
import { Confirm, Dialog } from "@/design/Dialog";
import { Checkbox, Field, Form, type Values } from "@/design/Form";
import { Section } from "@/design/Page";
import { editsTo } from "@/lib/edits";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { about, type Secret } from "./queries";
import { Usage } from "./Usage";

const SHORT_VALUE = 12;

type Closable = { onClose: () => void };

/** Space around one line comes from pasting. A key of several lines may need its last line break. */
function asMeant(typed: string) {
  return typed.trim().includes("\n") ? typed : typed.trim();
}

function ValueField({ label, value, onChange }: { label: string; value: string; onChange: (value: string) => void }) {
  const length = value.trim().length;
  const hint =
    length > 0 && length < SHORT_VALUE
      ? "A value this short is masked wherever those characters appear, in any text."
      : "It is stored encrypted, and never shown again.";
  return (
    <Field label={label} hint={hint}>
      {/* Not a password box, which would drop the line breaks of a private key. */}
      <textarea
        className="control font-mono [-webkit-text-security:disc]"
        rows={3}
        required
        minLength={6}
        value={value}
        onChange={({ target }) => onChange(target.value)}
        {...VERBATIM}
      />
    </Field>
  );
}

function NameFields({ secret }: { secret?: Secret }) {
  return (
    <>
      <Field label="Name">
        <input
          name="name"
          className="control"
          required
          maxLength={200}
          autoComplete="off"
          defaultValue={secret?.name}
        />
      </Field>
      <Field label="Description">
        <input
          name="description"
          className="control"
          maxLength={2000}
          autoComplete="off"
          defaultValue={secret?.description ?? ""}
        />
      </Field>
    </>
  );
}

function Submit({ busy, children }: { busy: boolean; children: string }) {
  return (
    <Button type="submit" look="primary" busy={busy}>
      {children}
    </Button>
  );
}

/** For a company, or with null for the instance. */
export function NewSecretDialog({ companyId, onClose }: { companyId: string | null } & Closable) {
  const [idempotencyKey] = useState(newKey);
  const [value, setValue] = useState("");
  const save = useAction(
    (values: Values) => {
      const named = { name: values.text("name"), description: values.optional("description") };
      const body = { ...named, value: asMeant(value), idempotencyKey };
      return ok(
        companyId
          ? api.POST("/api/companies/{companyId}/secrets", { params: { path: { companyId } }, body })
          : api.POST("/api/instance/secrets", { body }),
      );
    },
    { inline: true, done: "Secret stored", onDone: onClose },
  );
  return (
    <Dialog title={companyId ? "New secret" : "New secret for every company"} onClose={onClose}>
      <Form onSubmit={save.mutate} error={save.error} buttons={<Submit busy={save.isPending}>Store secret</Submit>}>
        <NameFields />
        <ValueField label="Value" value={value} onChange={setValue} />
      </Form>
    </Dialog>
  );
}

export function RotateDialog({ secret, onClose }: { secret: Secret } & Closable) {
  const [value, setValue] = useState("");
  const save = useAction(
    () => ok(api.POST("/api/secrets/{secretId}/rotate", { ...about(secret), body: { value: asMeant(value) } })),
    { inline: true, done: (saved) => `Stored as version ${saved.latestVersion}`, onDone: onClose },
  );
  return (
    <Dialog title={`Rotate ${secret.name}`} onClose={onClose}>
      <Form onSubmit={() => save.mutate()} error={save.error} buttons={<Submit busy={save.isPending}>Rotate</Submit>}>
        <p className="text-muted">
          The next run gets the new value, unless its variable names an older version. Older values stay masked.
        </p>
        <ValueField label="New value" value={value} onChange={setValue} />
      </Form>
    </Dialog>
  );
}

export function EditSecretDialog({ secret, onClose }: { secret: Secret } & Closable) {
  // As it was when the fields were filled in.
  const [opened] = useState(secret);
  const [deleting, setDeleting] = useState(false);
  const save = useAction(
    (values: Values) => {
      const body = editsTo(opened, {
        name: values.text("name"),
        description: values.optional("description"),
        status: values.checked("disabled") ? ("disabled" as const) : ("active" as const),
      });
      return ok(api.PATCH("/api/secrets/{secretId}", { ...about(secret), body }));
    },
    { inline: true, onDone: onClose },
  );
  // Forced only when the question has shown that it is bound.
  const force = secret.bindingCount > 0;
  const remove = useAction(
    () => ok(api.DELETE("/api/secrets/{secretId}", { params: { ...about(secret).params, query: { force } } })),
    { done: "Secret deleted", onDone: onClose },
  );
  const buttons = (
    <>
      <Button look="danger" className="mr-auto" onClick={() => setDeleting(true)}>
        Delete
      </Button>
      <Submit busy={save.isPending}>Save</Submit>
    </>
  );
  return (
    <Dialog title={secret.name} onClose={onClose}>
      <Form onSubmit={save.mutate} error={save.error} buttons={buttons}>
        <NameFields secret={opened} />
        <Checkbox
          name="disabled"
          label="Disabled"
          hint="Runs that need it fail before they start."
          defaultChecked={opened.status === "disabled"}
        />
        <Section title="Used by">
          <Usage secret={secret} />
        </Section>
      </Form>
      {deleting && (
        <Confirm
          title={`Delete ${secret.name}?`}
          action={force ? "Delete it anyway" : "Delete secret"}
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setDeleting(false)}
        >
          <p>
            Every version is erased, and is no longer masked.
            {force && " Runs that need these variables will fail before they start:"}
          </p>
          {force && <Usage secret={secret} />}
        </Confirm>
      )}
    </Dialog>
  );
}
