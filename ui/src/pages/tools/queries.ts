import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Server = Schemas["ToolServer"];
export type Tool = Schemas["Tool"];
export type Grant = Schemas["ToolGrant"];
export type Access = Grant["access"];
export type Call = Schemas["ListedToolCall"];
export type CallFilter = { serverId?: string; agentId?: string };

export const ACCESS: Record<Access, string> = { allow: "Allowed", approval: "Needs approval", deny: "Denied" };

export const about = (toolServerId: string) => ({ params: { path: { toolServerId } } });

export function useServers() {
  return useLiveQuery(
    ["tool-servers"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/tool-servers", { params: { path, query } }))),
    { on: ["tool"] },
  );
}

export function useServer(id: string) {
  return useLiveQuery(["tool-server", id], () => ok(api.GET("/api/tool-servers/{toolServerId}", about(id))), {
    on: ["tool"],
  });
}

export function useTools(toolServerId: string) {
  const path = { toolServerId };
  return useLiveQuery(
    ["tools", toolServerId],
    () => allPages((query) => ok(api.GET("/api/tool-servers/{toolServerId}/tools", { params: { path, query } }))),
    { on: ["tool"] },
  );
}

export function useGrants(toolServerId: string) {
  const path = { toolServerId };
  return useLiveQuery(
    ["tool-grants", toolServerId],
    () => allPages((query) => ok(api.GET("/api/tool-servers/{toolServerId}/grants", { params: { path, query } }))),
    { on: ["tool", "agent"] },
  );
}

export function useAgentTools(agentId: string) {
  return useLiveQuery(
    ["agent-tools", agentId],
    () => allPages((query) => ok(api.GET("/api/agents/{agentId}/tools", { params: { path: { agentId }, query } }))),
    { on: ["tool"] },
  );
}

export function useCalls(query: CallFilter & { limit: number; offset: number }) {
  return useLiveQuery(
    ["tool-calls", query],
    (path) => ok(api.GET("/api/companies/{companyId}/tool-calls", { params: { path, query } })),
    { on: ["toolCall", "approval"], keepPrevious: true },
  );
}

export function useCall(toolCallId: string) {
  return useLiveQuery(
    ["tool-call", toolCallId],
    () => ok(api.GET("/api/tool-calls/{toolCallId}", { params: { path: { toolCallId } } })),
    { on: ["toolCall"], about: toolCallId },
  );
}
