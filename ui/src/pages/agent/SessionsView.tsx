import { Link } from "@tanstack/react-router";
import { MessagesSquare } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Agent, Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { about } from "./agentApi";

const SHOWN = 100;

export function SessionsView({ agent }: { agent: Agent }) {
  const params = { path: { agentId: agent.id }, query: { limit: SHOWN } };
  const sessions = useLiveQuery(
    ["agent-sessions", agent.id],
    () => ok(api.GET("/api/agents/{agentId}/task-sessions", { params })),
    { on: ["agent", "run"] },
  );
  const resetAll = Boolean(sessions.data?.length) && <Reset agent={agent} label="Reset all" what="every session" />;
  return (
    <Section title="Sessions" aside={resetAll}>
      <Loaded query={sessions}>
        {(latest) =>
          latest.length ? (
            <ul className="card divide-y">
              {latest.map((session) => (
                <SessionRow key={session.taskKey} agent={agent} session={session} />
              ))}
              {latest.length === SHOWN && <li className="row text-muted">These are the latest {SHOWN}.</li>}
            </ul>
          ) : (
            <Empty icon={MessagesSquare} title="No sessions">
              Where its runtime can resume a conversation, {agent.name} keeps one for each task.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function SessionRow({ agent, session }: { agent: Agent; session: Schemas["TaskSession"] }) {
  const paths = usePaths();
  const { taskKey, issueIdentifier, runCount } = session;
  return (
    <li className="row">
      <div className="min-w-0 flex-1">
        {issueIdentifier ? (
          <Link to={paths.task(issueIdentifier)} className="block truncate font-medium">
            {issueIdentifier} {session.issueTitle}
          </Link>
        ) : (
          <p className="font-medium">Runs without a task</p>
        )}
        <p className="text-xs text-muted">
          {runCount} {runCount === 1 ? "run" : "runs"} · {session.inputTokens.toLocaleString()} tokens of input · used{" "}
          <Ago time={session.updatedAt} />
        </p>
      </div>
      <Reset
        agent={agent}
        label="Reset"
        what={issueIdentifier ? `the session on ${issueIdentifier}` : "this session"}
        taskKey={taskKey ?? "none"}
      />
    </li>
  );
}

function Reset({ agent, label, what, taskKey }: { agent: Agent; label: string; what: string; taskKey?: string }) {
  const [asking, setAsking] = useState(false);
  const reset = useAction(
    () => ok(api.POST("/api/agents/{agentId}/runtime-state/reset-session", { ...about(agent.id), body: { taskKey } })),
    { done: "The next run starts afresh", onDone: () => setAsking(false) },
  );
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={() => setAsking(true)}>{label}</Button>
      {asking && (
        <Confirm
          title={`Reset ${what}?`}
          action="Start afresh"
          busy={reset.isPending}
          onConfirm={() => reset.mutate()}
          onClose={() => setAsking(false)}
        >
          {agent.name}'s next run begins a new conversation, with a note of what it last said. Its files stay as they
          are.
        </Confirm>
      )}
    </>
  );
}
