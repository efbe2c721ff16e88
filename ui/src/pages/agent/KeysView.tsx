import { KeyRound } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Agent, Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Confirm } from "@/design/Dialog";
import { Field, type Values } from "@/design/Form";
import { Section } from "@/design/Page";
import { ShownOnceDialog } from "@/design/ShownOnceDialog";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { about, isExternal } from "./agentApi";

export function KeysView({ agent }: { agent: Agent }) {
  return useMay()("admin") ? <Keys agent={agent} /> : <Empty icon={KeyRound} title="Keys are for admins" />;
}

function Keys({ agent }: { agent: Agent }) {
  const [making, setMaking] = useState(false);
  const keys = useLiveQuery(
    ["agent-keys", agent.id],
    () =>
      allPages((query) =>
        ok(api.GET("/api/agents/{agentId}/keys", { params: { path: { agentId: agent.id }, query } })),
      ),
    { on: ["agent"], about: agent.id },
  );
  const make = agent.status !== "pending_approval" && <Button onClick={() => setMaking(true)}>New key</Button>;
  return (
    <Section title="API keys" aside={make}>
      <Loaded query={keys}>
        {(all) =>
          all.length ? (
            <ul className="card divide-y">
              {all.map((key) => (
                <KeyRow
                  key={key.id}
                  apiKey={key}
                  send={() =>
                    ok(
                      api.DELETE("/api/agents/{agentId}/keys/{keyId}", {
                        params: { path: { agentId: agent.id, keyId: key.id } },
                      }),
                    )
                  }
                />
              ))}
            </ul>
          ) : (
            <Empty icon={KeyRound} title="No keys">
              Runs get a token of their own. A key lets a program elsewhere check tasks out and work as {agent.name}.
            </Empty>
          )
        }
      </Loaded>
      {making && <NewKeyDialog agent={agent} onClose={() => setMaking(false)} />}
    </Section>
  );
}

/** `send` asks the server to revoke it. */
export function KeyRow({ apiKey, send }: { apiKey: Schemas["Key"]; send: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  const revoke = useAction(send, { done: "Key revoked", onDone: () => setAsking(false) });
  return (
    <li className="row">
      <KeyRound size={14} className="shrink-0 text-muted" />
      <span className="min-w-0 flex-1 truncate font-medium">{apiKey.name}</span>
      <span className="text-xs text-muted">
        {apiKey.lastUsedAt && !apiKey.revokedAt && (
          <>
            Used <Ago time={apiKey.lastUsedAt} /> ·{" "}
          </>
        )}
        {apiKey.revokedAt ? "Revoked" : "Made"} <Ago time={apiKey.revokedAt ?? apiKey.createdAt} />
      </span>
      {!apiKey.revokedAt && (
        <Button look="danger" onClick={() => setAsking(true)}>
          Revoke
        </Button>
      )}
      {asking && (
        <Confirm
          title={`Revoke “${apiKey.name}”?`}
          action="Revoke the key"
          busy={revoke.isPending}
          onConfirm={() => revoke.mutate()}
          onClose={() => setAsking(false)}
        >
          Whatever uses it is refused from now on.
        </Confirm>
      )}
    </li>
  );
}

export function NewKeyDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  // No idempotency key: a repeat would come without its token.
  async function make(values: Values) {
    const body = { name: values.text("name") };
    return (await ok(api.POST("/api/agents/{agentId}/keys", { ...about(agent.id), body }))).token!;
  }
  const variables = (token: string) =>
    isExternal(agent) && (
      <>
        <p>The Python client, and other programs written for this API, read it from the environment:</p>
        <Copyable label="variables" text={`export PAPERCLIP_API_URL=${location.origin} PAPERCLIP_API_KEY=${token}`} />
      </>
    );
  return (
    <ShownOnceDialog title="New key" action="Make key" noun="key" make={make} more={variables} onClose={onClose}>
      <Field label="Name" hint="Say where it will be used.">
        <input name="name" className="control" required maxLength={200} autoComplete="off" />
      </Field>
    </ShownOnceDialog>
  );
}
