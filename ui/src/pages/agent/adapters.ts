import { useQuery } from "@tanstack/react-query";
import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";

export type Adapter = Schemas["AdapterInfo"];
export type Config = Record<string, unknown>;

export function useAdapters() {
  return useQuery({ queryKey: ["adapters"], queryFn: () => ok(api.GET("/api/adapters")) });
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
