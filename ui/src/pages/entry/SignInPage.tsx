import { api, ok } from "@/api/client";
import { Copyable } from "@/design/Copyable";
import type { Values } from "@/design/Form";
import { Doorway, EmailField, EntryForm, PasswordField } from "./Doorway";

async function signIn(values: Values) {
  await ok(
    api.POST("/api/auth/session", { body: { email: values.text("email"), password: values.exact("password") } }),
  );
  return location.pathname === "/" ? "/" : location.origin + location.pathname + location.search;
}

export default function SignInPage() {
  const expired = new URLSearchParams(location.search).get("signIn") === "expired";
  return (
    <Doorway title="Sign in to Headcount" about={expired && "That link was already used, or is too old."}>
      <EntryForm action="Sign in" send={signIn}>
        <EmailField autoFocus />
        <PasswordField />
      </EntryForm>
      <div className="space-y-2 border-t pt-5 text-xs text-muted">
        <p>Forgot your password? An owner of this server can give you a link that resets it.</p>
        <p>If the server is yours, run this on its machine to get a link that signs you in.</p>
        <Copyable label="command" text="headcount open" />
      </div>
    </Doorway>
  );
}
