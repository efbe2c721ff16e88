import { useRef } from "react";
import { useAction } from "@/api/actions";
import { allPages, api, newKey, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Form } from "@/design/Form";
import { Markdown } from "@/design/Markdown";
import { Avatar } from "@/design/Marks";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { useDraft } from "../task/useDraft";
import { about, isOpen, type Approval } from "./queries";

export function Discussion({ approval }: { approval: Approval }) {
  const { path } = about(approval.id).params;
  const comments = useLiveQuery(
    ["approval-comments", approval.id],
    () => allPages((query) => ok(api.GET("/api/approvals/{approvalId}/comments", { params: { path, query } }))),
    { on: ["approval"], about: approval.id },
  );
  return (
    <Section title="Discussion">
      <Loaded query={comments}>
        {(all) =>
          all.length ? (
            <ul className="mb-3 space-y-2">
              {all.map(({ id, authorName, body, createdAt }) => (
                <li key={id} className="card space-y-1.5 p-3">
                  <p className="flex items-center gap-2">
                    <Avatar name={shownName(authorName)} />
                    <span className="truncate font-medium">{shownName(authorName)}</span>
                    <Ago time={createdAt} />
                  </p>
                  <Markdown>{body}</Markdown>
                </li>
              ))}
            </ul>
          ) : (
            <p className="mb-3 text-muted">No comments yet.</p>
          )
        }
      </Loaded>
      <Only least="member">
        <CommentForm approval={approval} />
      </Only>
    </Section>
  );
}

function CommentForm({ approval }: { approval: Approval }) {
  const [text, setText] = useDraft(`comment:${approval.id}`);
  // One key for one text: a retry posts it once, and an edited text is not taken for the earlier one.
  const attempt = useRef({ text: "", key: "" });
  const send = useAction(
    async () => {
      if (attempt.current.text !== text) attempt.current = { text, key: newKey() };
      const body = { body: text, idempotencyKey: attempt.current.key };
      await ok(api.POST("/api/approvals/{approvalId}/comments", { ...about(approval.id), body }));
      attempt.current = { text: "", key: "" };
      setText("");
    },
    { inline: true },
  );
  const wakes = isOpen(approval) && approval.requestedByAgentId;
  const button = (
    <Button type="submit" busy={send.isPending} disabled={!text.trim()}>
      Comment
    </Button>
  );
  return (
    <Form onSubmit={() => send.mutate()} error={send.error} buttons={button}>
      <textarea
        aria-label="Comment"
        placeholder={wakes ? `Leave a comment. It wakes ${approval.requestedByName}.` : "Leave a comment."}
        className="control mb-2 field-sizing-content max-h-96 min-h-16 resize-none"
        maxLength={100_000}
        readOnly={send.isPending}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </Form>
  );
}
