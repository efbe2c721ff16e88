import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import type { InboxItem } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form } from "@/design/Form";
import { retryEscalation, useGroup } from "@/domain/Remedies";

type Props = { item: InboxItem; onClose: () => void };

/** Returns a task, or all that an escalation holds up, with a comment, clearing the blockers that will never finish. */
export default function ReplyDialog({
  item,
  onClose,
  label,
  asks,
  required,
}: Props & { label: string; asks: string; required?: boolean }) {
  const params = { path: { issueId: item.issueId! } };
  const group = useGroup(item.escalationId);
  const done = group
    ? "The tasks are back in their assignees' queues"
    : `${item.issueIdentifier} is back in its assignee's queue`;
  const reply = useAction(
    async (comment: string | null) => {
      if (item.escalationId) return retryEscalation(item.escalationId, comment);
      const { blockedBy } = await ok(api.GET("/api/issues/{issueId}", { params }));
      const kept = blockedBy.filter(
        ({ status }) => item.kind !== "blocked" || !["cancelled", "backlog"].includes(status),
      );
      const body = { status: "todo" as const, comment, blockedByIssueIds: kept.map((blocker) => blocker.id) };
      return ok(api.PATCH("/api/issues/{issueId}", { params, body }));
    },
    { inline: true, done, onDone: onClose },
  );
  const hint = item.kind === "blocked" && "Any blocker that is cancelled or in the backlog is removed.";
  return (
    <Dialog title={group ? item.title : `${item.issueIdentifier} ${item.title}`} onClose={onClose}>
      <Form
        onSubmit={(values) => reply.mutate(values.optional("comment"))}
        error={reply.error}
        buttons={
          <Button type="submit" look="primary" busy={reply.isPending}>
            {label}
          </Button>
        }
      >
        {item.kind === "blocked" && <p className="wrap-anywhere text-muted">{item.detail}</p>}
        <Field label={asks} hint={hint}>
          <textarea name="comment" className="control" rows={4} required={required} maxLength={100_000} />
        </Field>
      </Form>
    </Dialog>
  );
}
