import { useEffect, useRef, type KeyboardEvent } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { Button } from "@/design/Button";
import { counted } from "@/lib/format";
import { MODIFIER } from "@/lib/keys";
import { MentionBox } from "../task/MentionBox";
import { useTaskContext } from "../task/queries";
import { isClosed, updateTask } from "../tasks/updateTask";
import { asOneComment, dropDrafts, isWritten, keepDraft, placeOf, useDrafts } from "./drafts";
import type { Anchor } from "./patch";
import { Quote } from "./Quote";

type Props = {
  issueId: string;
  /** What the page calls the task, so that a context that it has loaded is not fetched again. */
  reference: string;
  anchor: Anchor;
  /** Its line has changed since the box was opened. */
  outdated: boolean;
  onClose: () => void;
};

export function LineEditor({ issueId, reference, anchor, outdated, onClose }: Props) {
  const drafts = useDrafts(issueId);
  const text = drafts.find((draft) => placeOf(draft.anchor) === placeOf(anchor))?.text ?? "";
  const setText = (text: string) => keepDraft(issueId, { anchor, text });
  const written = drafts.filter(isWritten);
  const task = useTaskContext(reference).data?.issue;
  const box = useRef<HTMLDivElement>(null);
  // One key for one text: a retry posts it once, and an edited text is not taken for the earlier one.
  const attempt = useRef({ text: "", key: "" });
  useEffect(() => {
    box.current?.querySelector("textarea")?.focus({ preventScroll: true });
    box.current?.scrollIntoView({ block: "nearest" });
  }, []);

  const send = useAction(
    async (asksForChanges: boolean) => {
      if (attempt.current.text !== text) attempt.current = { text, key: newKey() };
      const body = { body: text, anchor, idempotencyKey: attempt.current.key };
      if (asksForChanges)
        await updateTask(issueId, { status: "todo", ...asOneComment(written), reopen: isClosed(task!.status) });
      else await ok(api.POST("/api/issues/{issueId}/comments", { params: { path: { issueId } }, body }));
      dropDrafts(issueId, asksForChanges ? drafts : [{ anchor, text }]);
      return asksForChanges;
    },
    {
      inline: true,
      done: (sentBack) => (sentBack ? `${task!.identifier} is back in its assignee's queue` : "Comment sent"),
      onDone: onClose,
    },
  );
  const disabled = !text.trim() || send.isPending;
  const isHandedIn = task?.status === "in_review" || task?.status === "done";

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && !event.defaultPrevented) onClose();
    if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
    event.preventDefault();
    if (!disabled) send.mutate(isHandedIn && event.shiftKey);
  }

  function discard() {
    setText("");
    onClose();
  }

  return (
    <div ref={box} className="max-w-2xl scroll-my-12 space-y-1.5" onKeyDown={onKeyDown}>
      {outdated && <Quote anchor={anchor} />}
      <MentionBox
        aria-label={`Comment on line ${anchor.line}`}
        placeholder="The agent is told the file and the line."
        className="control block field-sizing-content max-h-72 min-h-16! resize-none"
        readOnly={send.isPending}
        value={text}
        onChange={setText}
      />
      {send.error && (
        <p role="alert" className="wrap-anywhere text-bad">
          {send.error.message}
        </p>
      )}
      <div className="flex flex-wrap items-center justify-end gap-2">
        {isHandedIn && (
          <p className="flex-1 basis-72 text-xs text-muted">
            A comment only gets an answer, not new work.{" "}
            {written.length > 1
              ? `Request changes sends your ${counted(written.length, "draft")}.`
              : "Click another line to keep this as a draft."}
          </p>
        )}
        <div className="flex gap-2">
          <Button look="quiet" onClick={discard}>
            Cancel
          </Button>
          <Button
            look={isHandedIn ? "plain" : "primary"}
            title={`${MODIFIER}-Enter`}
            disabled={disabled}
            onClick={() => send.mutate(false)}
          >
            Comment
          </Button>
          {isHandedIn && (
            <Button
              look="primary"
              title={`${MODIFIER}-Shift-Enter`}
              disabled={!written.length || send.isPending}
              busy={send.isPending && send.variables}
              onClick={() => send.mutate(true)}
            >
              Request changes
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}
