import { api, ok } from "@/api/client";

// No company's socket tells of an account, so these are fetched when their page opens and after a change made here.
const own = <T>(name: string, queryFn: () => Promise<T>) => ({
  queryKey: ["account", name],
  queryFn,
  staleTime: 0,
  meta: { on: ["person"] as const },
});

export const ACCOUNT = own("profile", () => ok(api.GET("/api/account")));
export const KEYS = own("keys", () => ok(api.GET("/api/account/keys")));
export const SESSIONS = own("sessions", () => ok(api.GET("/api/account/sessions")));
