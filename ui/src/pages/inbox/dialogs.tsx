import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useAgentLookup } from "@/api/queries";
import type { InboxItem } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form } from "@/design/Form";
import { Fact, Facts } from "@/design/Page";
import { Loading } from "@/design/States";
import { retryEscalation, useGroup } from "@/domain/Remedies";
import { dollars } from "@/lib/format";
import { words } from "@/lib/words";

type Props = { item: InboxItem; onClose: () => void };

/** Returns a task, or all that an escalation holds up, with a comment, clearing the blockers that will never finish. */
export function ReplyDialog({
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

/** Approving lets the proposed command run on the server's machine, so all of it is shown first. */
export function HireDialog({ item, onClose }: Props) {
  const agentOf = useAgentLookup();
  const agent = agentOf(item.agentId);
  const params = { path: { agentId: item.agentId! } };
  const decide = useAction(
    (approve: boolean) =>
      ok(api.POST(approve ? "/api/agents/{agentId}/approve" : "/api/agents/{agentId}/terminate", { params })),
    { done: (hire) => `${hire.name} ${hire.status === "terminated" ? "was not hired" : "is hired"}`, onDone: onClose },
  );
  return (
    <Dialog title={item.title} onClose={onClose}>
      {agent ? (
        <Facts>
          <Fact label="Role">{words(agent.role)}</Fact>
          <Fact label="Reports to">{agentOf(agent.reportsTo)?.name ?? "The board"}</Fact>
          <Fact label="Budget">
            {agent.budgetMonthlyMicros ? `${dollars(agent.budgetMonthlyMicros)} a month` : "No limit"}
          </Fact>
          <Fact label="May hire">{agent.permissions.canCreateAgents ? "Yes, with your approval" : "No"}</Fact>
          <Fact label="Runtime">{words(agent.adapterType)}</Fact>
          {Object.entries(agent.adapterConfig).map(([name, value]) => (
            <Fact key={name} label={words(name)}>
              <code className="font-mono text-xs whitespace-pre-wrap">
                {name === "env" ? `${Object.keys(value as object).join(", ")} (values hidden)` : JSON.stringify(value)}
              </code>
            </Fact>
          ))}
        </Facts>
      ) : (
        <Loading />
      )}
      <div className="mt-5 flex justify-end gap-2">
        <Button look="danger" disabled={decide.isPending} onClick={() => decide.mutate(false)}>
          Refuse
        </Button>
        <Button look="primary" disabled={!agent || decide.isPending} onClick={() => decide.mutate(true)}>
          Approve
        </Button>
      </div>
    </Dialog>
  );
}
