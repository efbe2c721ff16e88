import { useQuery } from "@tanstack/react-query";
import { allPages, api, ok } from "@/api/client";
import { useMay } from "@/api/rights";
import type { Schemas } from "@/api/types";

export type Secret = Schemas["Secret"];

/** A company's own secrets, or with null the instance's. */
export function useSecrets(companyId: string | null, { enabled = true, includeInstance = false } = {}) {
  const may = useMay();
  return useQuery({
    queryKey: [companyId ?? "instance", "secrets", includeInstance],
    queryFn: () =>
      allPages((query) =>
        ok(
          companyId
            ? api.GET("/api/companies/{companyId}/secrets", {
                params: { path: { companyId }, query: { ...query, includeInstance } },
              })
            : api.GET("/api/instance/secrets", { params: { query } }),
        ),
      ),
    // Bindings are kept in agents, projects and model accounts.
    meta: { on: ["secret", "agent", "project", "model"] },
    // The company's socket does not tell of the instance's changes.
    staleTime: companyId && !includeInstance ? Infinity : 0,
    enabled: enabled && may(companyId ? "admin" : "instance_owner"),
  });
}

export function about(secret: Secret) {
  return { params: { path: { secretId: secret.id } } };
}
