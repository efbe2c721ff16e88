import { useEffect, useEffectEvent, useState } from "react";
import { cache, changed, recheckSession, type Topic } from "./cache";
import type { Activity } from "./types";

export type Frame = { id: number; type: string; payload: unknown };
export type Connection = "opening" | "live" | "lost";

const TOPIC_OF: Record<string, Topic> = {
  company: "company",
  agent: "agent",
  approval: "approval",
  goal: "goal",
  project: "project",
  issue: "issue",
  heartbeat_run: "run",
  cost_event: "cost",
  budget_policy: "budget",
  budget_incident: "budget",
  model_account: "model",
  model_price: "model",
  label: "label",
  person: "person",
  invitation: "person",
  routine: "routine",
  notification_channel: "channel",
  plugin: "plugin",
  secret: "secret",
  skill: "skill",
  tool_server: "tool",
  tool_call: "toolCall",
  execution_workspace: "workspace",
  // These hold runs back, so they concern whatever runs concern.
  escalation: "run",
  chain: "run",
  account_hold: "run",
};

const MAX_RETRY_MS = 5000;
const POLICY_VIOLATION = 1008;

const listeners = new Set<(frame: Frame) => void>();

/** Hear every frame. One of type `ready` starts each connection; run output from before it is not replayed. */
export function useFrames(listener: (frame: Frame) => void) {
  const hear = useEffectEvent(listener);
  useEffect(() => {
    const forward = (frame: Frame) => hear(frame);
    listeners.add(forward);
    return () => void listeners.delete(forward);
  }, []);
}

/** Keeps the company's one socket open, resuming from its cursor, and refreshes the queries that each entry touches. */
export function useLiveConnection(companyId: string): Connection {
  const [connection, setConnection] = useState<Connection>("opening");

  useEffect(() => {
    let socket: WebSocket;
    let retry: ReturnType<typeof setTimeout> | undefined;
    let cursor: number | undefined;
    let failures = 0;

    function open() {
      const resume = cursor === undefined ? "" : `&after=${cursor}`;
      const origin = location.origin.replace(/^http/, "ws");
      socket = new WebSocket(`${origin}/api/companies/${companyId}/events/ws?hello=true${resume}`);
      socket.onmessage = (message: MessageEvent<string>) => receive(JSON.parse(message.data) as Frame);
      socket.onclose = (event) => {
        setConnection("lost");
        // A browser does not say why a handshake was refused, so ask once in a while whether we are still signed in.
        if (event.code === POLICY_VIOLATION || failures % 6 === 3) void recheckSession();
        retry = setTimeout(open, Math.min(250 * 2 ** failures++, MAX_RETRY_MS));
      };
    }

    function receive(frame: Frame) {
      if (frame.type === "ready") {
        // With no cursor to resume from, whatever was fetched while we could not listen may be out of date.
        const missedSome = failures > 0 && cursor === undefined;
        void cache.invalidateQueries({ predicate: (query) => missedSome || query.state.status === "error" });
        cursor ??= frame.id;
        failures = 0;
        setConnection("live");
      } else if (frame.type === "activity.logged") {
        const entry = frame.payload as Activity;
        const topic = TOPIC_OF[entry.entityType];
        cursor = frame.id;
        if (topic) changed([topic], [entry.entityId, entry.issueId, entry.runId]);
      }
      for (const listener of listeners) listener(frame);
    }

    open();
    return () => {
      clearTimeout(retry);
      socket.onclose = null;
      socket.close();
      // Nothing keeps this company's data fresh any more.
      cache.removeQueries({ queryKey: [companyId] });
    };
  }, [companyId]);

  return connection;
}
