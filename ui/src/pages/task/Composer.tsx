import { Zap } from "lucide-react";
import { useRef, useState, type KeyboardEvent } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { useAgentLookup } from "@/api/queries";
import type { Issue } from "@/api/types";
import { Button } from "@/design/Button";
import { Markdown } from "@/design/Markdown";
import { ViewSwitch } from "@/design/Page";
import { MODIFIER } from "@/lib/keys";
import { isClosed } from "../tasks/updateTask";
import { MentionBox } from "./MentionBox";
import { useDraft } from "./useDraft";

const MODES = [
  { value: "write", label: "Write" },
  { value: "preview", label: "Preview" },
];

type Effect = { interrupt?: boolean; reopen?: boolean; resume?: boolean };

export function Composer({ task }: { task: Issue }) {
  const [text, setText] = useDraft(`comment:${task.id}`);
  const [mode, setMode] = useState("write");
  const assignee = useAgentLookup()(task.assigneeAgentId);
  // One key for one text: a retry posts it once, and an edited text is not taken for the earlier one.
  const attempt = useRef({ text: "", key: "" });

  const send = useAction(
    async (effect: Effect) => {
      if (attempt.current.text !== text) attempt.current = { text, key: newKey() };
      const body = { body: text, idempotencyKey: attempt.current.key, ...effect };
      const params = { path: { issueId: task.id } };
      await ok(api.POST("/api/issues/{issueId}/comments", { params, body }));
      attempt.current = { text: "", key: "" };
      setText("");
      setMode("write");
    },
    { inline: true },
  );
  const disabled = !text.trim() || send.isPending;
  const running = Boolean(task.checkoutRunId);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && !event.defaultPrevented) (event.target as HTMLElement).blur();
    if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
    event.preventDefault();
    if (!disabled) send.mutate({ interrupt: running && event.shiftKey });
  }

  return (
    <div className="mt-4 space-y-1.5">
      <div className="rounded-lg border border-edge has-[textarea:focus]:border-accent" onKeyDown={onKeyDown}>
        {mode === "write" ? (
          <MentionBox
            aria-label="Comment"
            aria-keyshortcuts="m"
            placeholder="Leave a comment. @ mentions an agent."
            className="block field-sizing-content max-h-96 min-h-20 w-full resize-none p-3 text-[16px] outline-none md:text-base"
            readOnly={send.isPending}
            value={text}
            onChange={setText}
          />
        ) : (
          <section aria-label="Preview" className="min-h-20 p-3">
            {text.trim() ? <Markdown>{text}</Markdown> : <p className="text-muted">Nothing to preview.</p>}
          </section>
        )}
        <div className="flex flex-wrap items-center justify-end gap-2 p-1.5">
          <ViewSwitch label="Composer" choices={MODES} value={mode} onChange={setMode} />
          <span className="flex-1" />
          {running && (
            <Button
              icon={Zap}
              title={`${MODIFIER}-Shift-Enter`}
              disabled={disabled}
              onClick={() => send.mutate({ interrupt: true })}
            >
              Send now
            </Button>
          )}
          {isClosed(task.status) && (
            <Button disabled={disabled} onClick={() => send.mutate({ reopen: true })}>
              Comment and reopen
            </Button>
          )}
          {task.unblockDescriptor && (
            <Button disabled={disabled} onClick={() => send.mutate({ resume: true })}>
              Comment and unblock
            </Button>
          )}
          <Button look="primary" title={`${MODIFIER}-Enter`} disabled={disabled} onClick={() => send.mutate({})}>
            Comment
          </Button>
        </div>
      </div>
      {send.error && (
        <p role="alert" className="wrap-anywhere text-bad">
          {send.error.message}
        </p>
      )}
      {assignee && assignee.status !== "terminated" && task.status !== "backlog" && (
        <p className="text-xs text-muted">
          {running
            ? `${assignee.name} reads a comment after this run. Send now stops the run and starts the next with it.`
            : assignee.status === "paused"
              ? `${assignee.name} reads a comment once it can work again.`
              : `A comment wakes ${assignee.name}.`}
        </p>
      )}
    </div>
  );
}
