import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { DocumentForm, type Draft } from "./DocumentForm";

/** Agents ask for a document by its key, so "Plan" becomes `plan`. */
function keyFor(title: string, taken: string[]) {
  const letters = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = (letters.match(/[a-z0-9]+/g)?.join("-") ?? "document").slice(0, 60);
  let key = stem;
  for (let number = 2; taken.includes(key); number++) key = `${stem}-${number}`;
  return key;
}

type Props = { issueId: string; takenKeys: string[]; onClose: () => void };

export default function NewDocumentDialog({ issueId, takenKeys, onClose }: Props) {
  const save = useAction(
    (body: Draft) => {
      const path = { issueId, key: keyFor(body.title ?? "", takenKeys) };
      return ok(api.PUT("/api/issues/{issueId}/documents/{key}", { params: { path }, body }));
    },
    { inline: true, onDone: onClose },
  );
  const button = (
    <Button type="submit" look="primary" busy={save.isPending}>
      Create document
    </Button>
  );
  return (
    <Dialog title="New document" onClose={onClose} wide>
      <DocumentForm onSave={save.mutate} error={save.error} buttons={button} />
    </Dialog>
  );
}
