import { useState, type ReactNode } from "react";
import { useAction } from "@/api/actions";
import { newKey } from "@/api/client";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Form, type Values } from "./Form";

type Props = {
  title: string;
  action: string;
  /** The key is for a create. */
  save: (values: Values, idempotencyKey: string) => Promise<unknown>;
  onClose: () => void;
  otherButton?: ReactNode;
  children: ReactNode;
};

/** A few fields and one button. It closes once they are saved. */
export function FormDialog({ title, action, save, onClose, otherButton, children }: Props) {
  const [key] = useState(newKey);
  const saving = useAction((values: Values) => save(values, key), { inline: true, onDone: onClose });
  const buttons = (
    <>
      {otherButton}
      <Button type="submit" look="primary" busy={saving.isPending}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={saving.mutate} error={saving.error} buttons={buttons}>
        {children}
      </Form>
    </Dialog>
  );
}
