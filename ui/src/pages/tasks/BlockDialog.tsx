import { Link2, X } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import type { ListedIssue } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form } from "@/design/Form";
import { TaskPicker } from "./pickers";
import { changeBlockers, updateTask, type Patch } from "./updateTask";

type Props = { task: { id: string; identifier: string }; onBlocked?: () => void; onClose: () => void };

/** A blocked task must say what it waits for: a person, another task, or both. */
export function BlockDialog({ task, onBlocked, onClose }: Props) {
  const [blocker, setBlocker] = useState<ListedIssue>();
  const block = useAction(
    (action: string) => {
      const patch: Patch = { status: "blocked", unblockDescriptor: action ? { owner: "board", action } : null };
      return blocker ? changeBlockers(task.id, (ids) => [...ids, blocker.id], patch) : updateTask(task.id, patch);
    },
    {
      inline: true,
      onDone() {
        onBlocked?.();
        onClose();
      },
    },
  );
  return (
    <Dialog title={`Block ${task.identifier}`} onClose={onClose}>
      <Form
        onSubmit={(values) => block.mutate(values.text("action"))}
        error={block.error}
        buttons={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" look="primary" busy={block.isPending}>
              Block
            </Button>
          </>
        }
      >
        <Field label="What does it wait for?" hint="It stays in your inbox until you move it on.">
          <input name="action" className="control" required={!blocker} pattern=".*\S.*" maxLength={2000} />
        </Field>
        <div className="flex gap-1">
          <TaskPicker
            label="Waits for"
            exclude={[task.id]}
            openOnly
            onPick={setBlocker}
            trigger={
              <Button icon={Link2} className="shrink!">
                <span className="truncate">
                  {blocker ? `${blocker.identifier} ${blocker.title}` : "Wait for another task"}
                </span>
              </Button>
            }
          />
          {blocker && <IconButton label="Do not wait for it" icon={X} onClick={() => setBlocker(undefined)} />}
        </div>
      </Form>
    </Dialog>
  );
}
