import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export const about = (agentId: string) => ({ params: { path: { agentId } } });

export function useAgent(agentId: string) {
  return useLiveQuery(["agent", agentId], () => ok(api.GET("/api/agents/{agentId}", about(agentId))), {
    on: ["agent", "run", "cost", "budget", "company"],
  });
}

export function updateAgent(agentId: string, body: Schemas["AgentPatch"]) {
  return ok(api.PATCH("/api/agents/{agentId}", { ...about(agentId), body }));
}

/** It runs elsewhere and comes for its tasks, so nothing here can start it. */
export const isExternal = (agent: { adapterType: string }) => agent.adapterType === "external";
