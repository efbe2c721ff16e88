import { useMutation } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import { Button } from "@/design/Button";
import { Field, Form, type Values } from "@/design/Form";

/** The frame of the pages that come before any company. */
export function Doorway({ title, about, children }: { title: string; about?: ReactNode; children?: ReactNode }) {
  return (
    <main className="flex h-dvh overflow-y-auto">
      <div className="m-auto w-full max-w-sm space-y-6 p-6">
        <div className="space-y-2 text-center wrap-anywhere">
          <img src="/favicon.svg" alt="" className="mx-auto size-10" />
          <h1 className="text-lg font-semibold">{title}</h1>
          {about && <p className="text-muted">{about}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}

type FormProps = { action: string; /** Gives the address to go on to. */ send: (values: Values) => Promise<string> };

export function EntryForm({ action, send, children }: FormProps & { children: ReactNode }) {
  // A full load leaves nothing in memory of whoever was signed in before, and no code in the history.
  const entering = useMutation({ mutationFn: send, onSuccess: (to) => location.replace(to) });
  const button = (
    <Button type="submit" look="primary" className="w-full md:h-8" busy={entering.isPending}>
      {action}
    </Button>
  );
  return (
    <Form onSubmit={entering.mutate} error={entering.error} buttons={button}>
      {children}
    </Form>
  );
}

export function EmailField({ hint, ...rest }: ComponentProps<"input"> & { hint?: string }) {
  return (
    <Field label="Email" hint={hint}>
      <input name="email" type="email" className="control" required maxLength={254} autoComplete="username" {...rest} />
    </Field>
  );
}

type PasswordProps = { label?: string; name?: string; isNew?: boolean };

export function PasswordField({ label = "Password", name = "password", isNew }: PasswordProps) {
  return (
    <Field label={label} hint={isNew && "At least 10 characters."}>
      <input
        name={name}
        type="password"
        className="control"
        required
        minLength={isNew ? 10 : undefined}
        maxLength={1000}
        autoComplete={isNew ? "new-password" : "current-password"}
      />
    </Field>
  );
}

/** A one-time link has its code after the `#`. */
export const codeInAddress = () => location.hash.slice(1);
