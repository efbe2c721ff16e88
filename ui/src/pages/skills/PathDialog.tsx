import { useAction } from "@/api/actions";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form } from "@/design/Form";

type Props = {
  title: string;
  action: string;
  start?: string;
  taken: string[];
  save: (path: string) => Promise<unknown>;
  onSaved: (path: string) => void;
  onClose: () => void;
};

/** Asks where in a skill a file should go. */
export function PathDialog({ title, action, start, taken, save, onSaved, onClose }: Props) {
  const saving = useAction(
    async (path: string) => {
      if (taken.includes(path)) throw new Error(`${path} already exists.`);
      await save(path);
      onClose();
      onSaved(path);
    },
    { inline: true },
  );
  const button = (
    <Button type="submit" look="primary" busy={saving.isPending}>
      {action}
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={(values) => saving.mutate(values.text("path"))} error={saving.error} buttons={button}>
        <Field label="Path" hint="Such as references/style.md or scripts/check.sh.">
          <input name="path" className="control" required maxLength={255} autoCapitalize="none" defaultValue={start} />
        </Field>
      </Form>
    </Dialog>
  );
}
