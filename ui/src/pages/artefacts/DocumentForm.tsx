import { useState, type ReactNode } from "react";
import { Field, Form } from "@/design/Form";
import { Markdown } from "@/design/Markdown";
import { ViewSwitch } from "@/design/Page";

export type Draft = { title: string | null; body: string; changeSummary: string | null };

const MODES = [
  { value: "write", label: "Write" },
  { value: "preview", label: "Preview" },
];

type Props = {
  /** Absent for a new document. */
  start?: { title: string | null; body: string };
  onSave: (draft: Draft) => void;
  error: Error | null;
  unsaved?: boolean;
  buttons: ReactNode;
  children?: ReactNode;
};

export function DocumentForm({ start, onSave, error, unsaved, buttons, children }: Props) {
  const [body, setBody] = useState(start?.body ?? "");
  const [mode, setMode] = useState("write");
  return (
    <Form
      guarded
      unsaved={unsaved}
      error={error}
      buttons={buttons}
      onSubmit={(values) =>
        onSave({ title: values.optional("title"), body, changeSummary: values.optional("summary") })
      }
    >
      <Field label="Title">
        <input name="title" className="control" required={!start} maxLength={200} defaultValue={start?.title ?? ""} />
      </Field>
      <div className="space-y-1.5">
        <ViewSwitch label="Editor" choices={MODES} value={mode} onChange={setMode} />
        {mode === "write" ? (
          <textarea
            aria-label="Text"
            placeholder="Markdown works."
            autoFocus={Boolean(start)}
            className="control block h-[40dvh] font-mono"
            value={body}
            onChange={({ target }) => setBody(target.value)}
          />
        ) : (
          <div className="min-h-[40dvh] rounded-md border p-3">
            <Markdown document>{body}</Markdown>
          </div>
        )}
      </div>
      {start && (
        <Field label="What changed">
          <input name="summary" className="control" placeholder="Optional" maxLength={500} autoComplete="off" />
        </Field>
      )}
      {children}
    </Form>
  );
}
