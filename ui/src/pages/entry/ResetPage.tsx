import { api, ok } from "@/api/client";
import type { Values } from "@/design/Form";
import { codeInAddress, Doorway, EntryForm, PasswordField } from "./Doorway";

async function reset(values: Values) {
  await ok(
    api.POST("/api/auth/password-reset", { body: { code: codeInAddress(), password: values.exact("password") } }),
  );
  return "/";
}

export default function ResetPage() {
  return (
    <Doorway title="Choose a new password" about="Your other browsers are signed out, and your keys are revoked.">
      <EntryForm action="Set password and sign in" send={reset}>
        <PasswordField label="New password" isNew />
      </EntryForm>
    </Doorway>
  );
}
