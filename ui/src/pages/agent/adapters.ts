import { useQuery } from "@tanstack/react-query";
import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";

export type Adapter = Schemas["AdapterInfo"];
export type Config = Record<string, unknown>;

/** Coding runtimes come first, since most people want one. */
export function useAdapters() {
  const rank = (adapter: Adapter) => (adapter.capabilities.coding ? 0 : 1);
  return useQuery({
    queryKey: ["adapters"],
    queryFn: async () => (await ok(api.GET("/api/adapters"))).sort((a, b) => rank(a) - rank(b)),
  });
}

/** Tests settings that need not be saved. */
export function testRuntime(companyId: string, adapterType: string, adapterConfig: Config) {
  return ok(
    api.POST("/api/companies/{companyId}/adapters/{adapterType}/test-environment", {
      params: { path: { companyId, adapterType } },
      body: { adapterConfig },
    }),
  );
}
