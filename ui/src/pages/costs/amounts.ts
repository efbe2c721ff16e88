import type { Schemas } from "@/api/types";
import { compactNumber, dollars } from "@/lib/format";

export type Total = Schemas["Total"];

export const TOKEN_KINDS = {
  inputTokens: "Input",
  cachedInputTokens: "Cache read",
  cacheWriteTokens: "Cache write",
  outputTokens: "Output",
};

export type TokenKind = keyof typeof TOKEN_KINDS;
export const TOKEN_FIELDS = Object.keys(TOKEN_KINDS) as TokenKind[];

/** What has no known price is never shown as free. */
export function costOf(total: Pick<Total, "costMicros" | "unpricedEvents">) {
  return total.unpricedEvents && !total.costMicros ? "Unpriced" : dollars(total.costMicros);
}

export function known(micros: number | null) {
  return micros === null ? "unknown" : dollars(micros);
}

export function difference(micros: number) {
  return (micros < 0 ? "−" : "+") + dollars(Math.abs(micros));
}

export function tokensByKind(used: Record<TokenKind, number>) {
  return TOKEN_FIELDS.filter((field) => used[field])
    .map((field) => `${compactNumber(used[field])} ${TOKEN_KINDS[field].toLowerCase()}`)
    .join(", ");
}

export function microsOf(typed: string) {
  return Math.round(Number(typed) * 1e6);
}

export const DOLLARS_INPUT = { type: "number", inputMode: "decimal", min: 0, max: 1e6, step: "any" } as const;
