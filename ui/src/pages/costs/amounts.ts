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

/** Use of a subscription costs nothing, and would otherwise not show. */
export function costOrList(total: Pick<Total, "costMicros" | "unpricedEvents" | "listMicros">) {
  const listed = total.listMicros ?? 0;
  return listed > total.costMicros ? `${costOf(total)} (${dollars(listed)} list)` : costOf(total);
}

export function sumOf(parts: Total[]): Total {
  const sum = (field: keyof Total) => parts.reduce((total, part) => total + (part[field] ?? 0), 0);
  const ifKnown = (field: keyof Total) => (parts.some((part) => part[field] !== null) ? sum(field) : null);
  return {
    costMicros: sum("costMicros"),
    costCents: Math.round(sum("costMicros") / 10_000),
    billedMicros: ifKnown("billedMicros"),
    listMicros: ifKnown("listMicros"),
    inputTokens: sum("inputTokens"),
    cachedInputTokens: sum("cachedInputTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    outputTokens: sum("outputTokens"),
    eventCount: sum("eventCount"),
    unpricedEvents: sum("unpricedEvents"),
    estimatedMicros: sum("estimatedMicros"),
    simulatedMicros: sum("simulatedMicros"),
  };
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
