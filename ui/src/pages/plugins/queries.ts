import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Plugin = Schemas["Plugin"];
export type PluginDetail = Schemas["PluginDetail"];
export type Setting = Schemas["PluginSetting"];

export const about = (plugin: { id: string }) => ({ params: { path: { pluginId: plugin.id } } });

export function usePlugins() {
  return useLiveQuery(
    ["plugins"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/plugins", { params: { path, query } }))),
    { on: ["plugin", "company"] },
  );
}

export function usePlugin(id: string) {
  return useLiveQuery(["plugin", id], () => ok(api.GET("/api/plugins/{pluginId}", about({ id }))), {
    on: ["plugin", "company", "issue", "run"],
  });
}

export function usePluginLog(id: string) {
  const params = { ...about({ id }).params, query: { limit: 1000 } };
  return useLiveQuery(["plugin-log", id], () => ok(api.GET("/api/plugins/{pluginId}/log", { params })), {
    on: ["plugin"],
  });
}
