import { useState, type ReactNode } from "react";
import { useAction } from "@/api/actions";
import { newKey } from "@/api/client";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Confirm, Dialog } from "@/design/Dialog";
import { Form, type Values } from "@/design/Form";

type Props = {
  noun: string;
  /** Makes or changes the thing. The key is for a create. */
  save: (values: Values, idempotencyKey: string) => Promise<unknown>;
  /** Given when the thing exists already. */
  remove?: () => Promise<unknown>;
  /** What to know before deleting it. */
  caution?: string;
  onClose: () => void;
  children: ReactNode;
};

/** The form that creates, changes or deletes a thing such as a goal or a project. */
export function EditDialog({ noun, save, remove, caution, onClose, children }: Props) {
  const may = useMay();
  const [key] = useState(newKey);
  const [deleting, setDeleting] = useState(false);
  const saving = useAction((values: Values) => save(values, key), { inline: true, onDone: onClose });
  const removing = useAction(async () => remove?.(), { inline: true, done: `The ${noun} is deleted`, onDone: onClose });
  const buttons = (
    <>
      {remove && may("admin") && (
        <Button look="danger" className="mr-auto" onClick={() => setDeleting(true)}>
          Delete
        </Button>
      )}
      <Button type="submit" look="primary" busy={saving.isPending}>
        {remove ? "Save" : `Create ${noun}`}
      </Button>
    </>
  );
  return (
    <Dialog title={`${!may("member") ? "This" : remove ? "Edit" : "New"} ${noun}`} onClose={onClose}>
      <Form onSubmit={saving.mutate} error={saving.error ?? removing.error} buttons={may("member") && buttons}>
        <fieldset disabled={!may("member")} className="min-w-0 space-y-4">
          {children}
        </fieldset>
      </Form>
      {deleting && (
        <Confirm
          title={`Delete this ${noun}?`}
          action={`Delete ${noun}`}
          busy={removing.isPending}
          onConfirm={() => removing.mutate(undefined, { onError: () => setDeleting(false) })}
          onClose={() => setDeleting(false)}
        >
          {caution ?? "This cannot be undone. Only one that has no tasks or costs can be deleted."}
        </Confirm>
      )}
    </Dialog>
  );
}
