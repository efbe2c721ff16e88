import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Account = Schemas["ModelAccount"];
export type Price = Schemas["ModelPrice"];
export type Provider = Account["provider"];

export const PROVIDERS: Record<Provider, string> = { anthropic: "Anthropic", openai: "OpenAI", google: "Google" };

export const about = (account: Account) => ({ params: { path: { modelAccountId: account.id } } });

export function useAccounts() {
  return useLiveQuery(
    ["model-accounts"],
    (path) =>
      allPages((query) => ok(api.GET("/api/companies/{companyId}/model-accounts", { params: { path, query } }))),
    { on: ["model", "agent", "secret"] },
  );
}

export function usePrices() {
  return useLiveQuery(
    ["model-prices"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/model-prices", { params: { path, query } }))),
    { on: ["model"] },
  );
}
