import { RotateCw } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { employed, useAgents, useAttention } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Field } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Avatar } from "@/design/Marks";
import { Picker } from "@/design/Picker";

// The buttons that set held work going again. The inbox, Home, a task and an agent all offer the same ones.

type Task = { issueId: string; identifier: string };

export function retryEscalation(escalationId: string, comment: string | null = null) {
  return ok(
    api.POST("/api/escalations/{escalationId}/retry", { params: { path: { escalationId } }, body: { comment } }),
  );
}

export function useEscalation(escalationId: string | null | undefined) {
  return useAttention().data?.escalations.find(({ id }) => id === escalationId);
}

/** "all 3 tasks", when an escalation holds up more than one. */
export function useGroup(escalationId: string | null | undefined) {
  const count = useEscalation(escalationId)?.issueCount ?? 0;
  return count > 1 ? `all ${count.toLocaleString("en-US")} tasks` : null;
}

export function RetryButton({ escalationId }: { escalationId: string }) {
  const retry = useAction(() => retryEscalation(escalationId), {
    done: "The work that it held up goes on",
  });
  if (!useMay()("member")) return null;
  return (
    <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry
    </Button>
  );
}

type Question = Task & {
  question: string;
  /** The answer is for all that this holds up. */ escalationId?: string | null;
};

/** A comment is an answer, and a blocked task must also be moved. */
export function AnswerButton({ issueId, identifier, question, escalationId }: Question) {
  const group = useGroup(escalationId);
  const [open, setOpen] = useState(false);
  const params = { path: { issueId } };
  async function answer(comment: string) {
    if (escalationId) return retryEscalation(escalationId, comment);
    const { status } = await ok(api.GET("/api/issues/{issueId}", { params }));
    const body = { comment, ...(status === "blocked" && { status: "todo" as const }) };
    return ok(api.PATCH("/api/issues/{issueId}", { params, body }));
  }
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>Answer</Button>
      {open && (
        <FormDialog
          title={`Answer on ${group ?? identifier}`}
          action="Answer"
          save={(values) => answer(values.text("comment"))}
          onClose={() => setOpen(false)}
        >
          <p className="wrap-anywhere whitespace-pre-wrap text-muted">{question}</p>
          <Field label="Your answer" hint="It is posted as a comment, and the agent carries on with it.">
            <textarea name="comment" className="control" rows={4} required maxLength={100_000} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}

export function AssignButton({ issueId, identifier }: Task) {
  const assign = useAction(
    (assigneeAgentId: string) =>
      ok(
        api.PATCH("/api/issues/{issueId}", {
          params: { path: { issueId } },
          body: { assigneeAgentId, assigneeUserId: null, status: "todo" },
        }),
      ),
    { done: `${identifier} is assigned` },
  );
  const agents = employed(useAgents().data);
  if (!useMay()("member")) return null;
  return (
    <Picker
      label="Assign to"
      trigger={<Button busy={assign.isPending}>Assign</Button>}
      choices={agents.map(({ id, name }) => ({ value: id, label: name, icon: <Avatar name={name} size={16} /> }))}
      chosen={[]}
      onPick={assign.mutate}
    />
  );
}

/** For a task that is held because its runs make no progress. */
export function NoProgressButtons({ issueId, identifier }: Task) {
  const params = { path: { issueId } };
  const decide = useAction(
    async (verb: "continue" | "stop") => {
      const { status } = await ok(api.POST(`/api/issues/{issueId}/${verb}`, { params }));
      return verb === "continue" ? "goes on" : status === "backlog" ? "is stopped, and in the backlog" : "is stopped";
    },
    { done: (outcome) => `${identifier} ${outcome}` },
  );
  if (!useMay()("member")) return null;
  return (
    <>
      <Button
        disabled={decide.isPending}
        busy={decide.isPending && decide.variables === "stop"}
        onClick={() => decide.mutate("stop")}
      >
        Stop
      </Button>
      <Button
        disabled={decide.isPending}
        busy={decide.isPending && decide.variables === "continue"}
        onClick={() => decide.mutate("continue")}
      >
        Continue
      </Button>
    </>
  );
}

export function ChainButtons({ chainId }: { chainId: string }) {
  const [asking, setAsking] = useState(false);
  const params = { path: { chainId } };
  const more = useAction(() => ok(api.POST("/api/chains/{chainId}/continue", { params, body: {} })), {
    done: (chain) => `The chain may now use ${chain.allowance.toLocaleString("en-US")} runs`,
  });
  const stop = useAction(() => ok(api.POST("/api/chains/{chainId}/stop", { params })), {
    done: "The chain is stopped",
    onDone: () => setAsking(false),
  });
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={() => setAsking(true)}>Stop</Button>
      <Button busy={more.isPending} onClick={() => more.mutate()}>
        Continue
      </Button>
      {asking && (
        <Confirm
          title="Stop this chain of work?"
          action="Stop the chain"
          busy={stop.isPending}
          onConfirm={() => stop.mutate()}
          onClose={() => setAsking(false)}
        >
          Its runs are cancelled, and the tasks that it was working on move to the backlog.
        </Confirm>
      )}
    </>
  );
}

export function LiftButton({ holdId }: { holdId: string }) {
  const params = { path: { companyId: useCompany().id, holdId } };
  const lift = useAction(() => ok(api.POST("/api/companies/{companyId}/holds/{holdId}/lift", { params })), {
    done: "The hold is lifted",
  });
  if (!useMay()("admin")) return null;
  return (
    <Button busy={lift.isPending} onClick={() => lift.mutate()}>
      Lift the hold
    </Button>
  );
}
