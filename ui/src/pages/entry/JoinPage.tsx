import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { Button, buttonClass } from "@/design/Button";
import { Field, type Values } from "@/design/Form";
import { Loading } from "@/design/States";
import { pathsOf } from "@/lib/paths";
import { ROLES } from "../people/roles";
import { codeInAddress, Doorway, EmailField, EntryForm, PasswordField } from "./Doorway";

export default function JoinPage() {
  const code = codeInAddress();
  const [isNew, setIsNew] = useState(true);
  const { data: invitation, error } = useQuery({
    queryKey: ["invitation", code],
    queryFn: () => ok(api.POST("/api/auth/invitation", { body: { code } })),
  });
  if (error) {
    return (
      <Doorway title="This invitation cannot be used" about={error.message}>
        <a href="/" className={`${buttonClass()} w-full`}>
          Go to Headcount
        </a>
      </Doorway>
    );
  }
  if (!invitation) return <Loading />;

  const accept = async (values: Values) => {
    const account = { name: values.optional("name"), email: values.text("email"), password: values.exact("password") };
    await ok(api.POST("/api/auth/invitation/accept", { body: { code, ...account } }));
    return pathsOf(invitation).home;
  };
  const about = `${shownName(invitation.inviterName)} invites you as ${ROLES[invitation.role].noun}. ${ROLES[invitation.role].about}`;
  return (
    <Doorway title={`Join ${invitation.companyName}`} about={about}>
      <EntryForm action={isNew ? "Join" : "Sign in and join"} send={accept}>
        {isNew && (
          <Field label="Your name">
            <input name="name" className="control" required maxLength={200} defaultValue={invitation.name} />
          </Field>
        )}
        <EmailField hint={isNew ? "You sign in with it. Nothing is sent to it." : undefined} />
        <PasswordField isNew={isNew} />
      </EntryForm>
      <Button look="quiet" className="w-full" onClick={() => setIsNew(!isNew)}>
        {isNew ? "I already have an account here" : "I need a new account"}
      </Button>
    </Doorway>
  );
}
