import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only } from "@/api/rights";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Confirm, Dialog } from "@/design/Dialog";
import { Section } from "@/design/Page";
import { about } from "./agentApi";

/** Makes the secret by which an HTTP agent's service knows that a request is ours. */
export function Signing({ agent }: { agent: Agent }) {
  const [asking, setAsking] = useState(false);
  const make = useAction(() => ok(api.POST("/api/agents/{agentId}/signing-secret", about(agent.id))), {
    onDone: () => setAsking(false),
  });
  if (agent.status === "terminated") return null;
  const hasOne = Boolean(agent.adapterConfig.signingSecret);
  const button = (
    <Only least="admin">
      <Button busy={make.isPending} onClick={() => (hasOne ? setAsking(true) : make.mutate())}>
        {hasOne ? "Replace the secret" : "Make a secret"}
      </Button>
    </Only>
  );
  return (
    <Section title="Signing" aside={button}>
      <p className="card p-3">
        {hasOne
          ? "Each request is signed with this agent's secret. Any Standard Webhooks library can verify it."
          : "This agent has no signing secret, so its service cannot tell our requests from a stranger's."}
      </p>
      {asking && (
        <Confirm
          title="Replace the signing secret?"
          action="Replace it"
          busy={make.isPending}
          onConfirm={() => make.mutate()}
          onClose={() => setAsking(false)}
        >
          A service that checks signatures refuses new runs until it has the new one.
        </Confirm>
      )}
      {make.data && (
        <Dialog title="Signing secret" onClose={make.reset}>
          <div className="space-y-3">
            <p>Give it to the service now. It is not shown again.</p>
            <Copyable label="secret" text={make.data.value} />
            <div className="flex justify-end">
              <Button look="primary" autoFocus onClick={make.reset}>
                Done
              </Button>
            </div>
          </div>
        </Dialog>
      )}
    </Section>
  );
}
