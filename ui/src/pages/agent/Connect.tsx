import { useState } from "react";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Section } from "@/design/Page";
import { useAgent } from "./agentApi";
import { NewKeyDialog } from "./KeysView";

const PYTHON = `from headcount.client import Client

headcount = Client()
if task := headcount.next_task():
    headcount.update(task, status="done", comment="Here is the result.")`;

/** How a program elsewhere becomes this agent. */
export function Connect({ agent }: { agent: Schemas["AgentDetail"] }) {
  const [making, setMaking] = useState(false);
  // Contact is not in the activity log, so nothing announces it.
  const fresh = useAgent(agent.id);
  if (agent.status === "terminated" || agent.status === "pending_approval") return null;
  const buttons = (
    <span className="flex gap-2">
      <Button busy={fresh.isFetching} onClick={() => void fresh.refetch()}>
        Check contact
      </Button>
      <Only least="admin">
        <Button look={agent.lastContactAt ? undefined : "primary"} onClick={() => setMaking(true)}>
          New key
        </Button>
      </Only>
    </span>
  );
  return (
    <Section title="Connect" aside={buttons}>
      <div className="card space-y-3 p-3">
        <p>Nothing is started here for {agent.name}. Give your program a key, with which it asks for its tasks:</p>
        <Copyable
          label="request"
          text={`curl -H "Authorization: Bearer $PAPERCLIP_API_KEY" ${location.origin}/api/agents/me/inbox-lite`}
        />
        <p>Checking one out opens a run, which ends when it holds no task or is silent for 15 minutes. In Python:</p>
        <pre className="rounded-md border bg-sunken p-3 font-mono text-xs wrap-anywhere whitespace-pre-wrap">
          {PYTHON}
        </pre>
      </div>
      {making && <NewKeyDialog agent={agent} onClose={() => setMaking(false)} />}
    </Section>
  );
}
