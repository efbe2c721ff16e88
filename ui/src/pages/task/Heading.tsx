import { Pencil } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Only, useMay } from "@/api/rights";
import type { Issue } from "@/api/types";
import { Button } from "@/design/Button";
import { Form } from "@/design/Form";
import { Markdown } from "@/design/Markdown";
import { useUpdate } from "./queries";

/** Edited in place: Enter or leaving it saves, and Escape undoes. After a refusal, what was typed stays. */
export function Title({ task }: { task: Issue }) {
  const [typed, setTyped] = useState<string>();
  const update = useUpdate(task, { onDone: () => setTyped(undefined) });
  if (!useMay()("member")) return <h2 className="py-0.5 text-xl font-semibold wrap-anywhere">{task.title}</h2>;

  function save() {
    const title = typed?.trim();
    if (!title || title === task.title) setTyped(undefined);
    else if (!update.isPending) update.mutate({ title });
  }

  return (
    <textarea
      aria-label="Title"
      rows={1}
      maxLength={500}
      className="-mx-1.5 block field-sizing-content w-[calc(100%+0.75rem)] resize-none rounded-md px-1.5 py-0.5 text-xl font-semibold hover:bg-sunken"
      value={typed ?? task.title}
      onChange={({ target }) => setTyped(target.value.replaceAll("\n", " "))}
      onBlur={save}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing) return;
        if (event.key === "Escape" && typed !== undefined) setTyped(undefined);
        else if (event.key === "Enter" || event.key === "Escape") {
          event.preventDefault();
          event.currentTarget.blur();
        }
      }}
    />
  );
}

export function Description({ task }: { task: Issue }) {
  const [editing, setEditing] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);

  function close() {
    flushSync(() => setEditing(false));
    opener.current?.focus();
  }

  const update = useUpdate(task, { inline: true, onDone: close });
  if (!editing) {
    return (
      <div className="space-y-1">
        {task.description && <Markdown>{task.description}</Markdown>}
        <Only least="member">
          <Button
            ref={opener}
            look="quiet"
            icon={Pencil}
            aria-keyshortcuts="e"
            className="-ml-2.5"
            onClick={() => setEditing(true)}
          >
            {task.description ? "Edit description" : "Add a description"}
          </Button>
        </Only>
      </div>
    );
  }
  return (
    <Form
      onSubmit={(values) => update.mutate({ description: values.optional("description") })}
      error={update.error}
      guarded
      buttons={
        <>
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" look="primary" busy={update.isPending}>
            Save
          </Button>
        </>
      }
    >
      <textarea
        name="description"
        aria-label="Description"
        autoFocus
        onFocus={({ target }) =>
          target.selectionEnd === 0 && target.setSelectionRange(target.value.length, target.value.length)
        }
        onKeyDown={({ key, currentTarget }) =>
          key === "Escape" && currentTarget.value === currentTarget.defaultValue && close()
        }
        defaultValue={task.description ?? ""}
        className="control field-sizing-content min-h-32!"
      />
    </Form>
  );
}
