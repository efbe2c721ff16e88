import type { Schemas } from "@/api/types";
import type { Values } from "@/design/Form";
import { compactNumber, counted, dollars } from "@/lib/format";

export type Policy = Schemas["Policy"];
export type Metric = Policy["metric"];
export type Scope = Pick<Policy, "scopeType" | "scopeId" | "scopeName">;

const MICROS_PER_CENT = 10_000;

export const METRICS: Record<Metric, string> = {
  billed_cents: "Cost",
  list_cents: "List price",
  tokens: "Tokens",
  runs: "Runs",
};

export const WINDOWS: Record<Policy["windowKind"], string> = {
  calendar_day_utc: "a day",
  calendar_month_utc: "a month",
  lifetime: "in all",
  run: "per run",
};

export const isMoney = (metric: Metric) => metric.endsWith("_cents");

/** An amount of 0 is how the API says that there is no limit. */
export const hasLimit = (policy: Policy) => policy.amount > 0;

/** `amount` is in cents, tokens or runs, as on the wire. */
export function inWords(metric: Metric, amount: number) {
  if (isMoney(metric)) return dollars(amount * MICROS_PER_CENT);
  return amount >= 100_000 ? `${compactNumber(amount)} ${metric}` : counted(amount, metric.slice(0, -1));
}

/** Money to the fraction of a cent. */
export function usedOf({ observedMicros, observedAmount }: Policy) {
  return observedMicros === null ? observedAmount : observedMicros / MICROS_PER_CENT;
}

export const allowedBy = (policy: Policy) => policy.amount + policy.overrideAmount;

/** The gateway stops a budget below its limit, when the worst case of one more call does not fit. */
export const hasNoRoom = (policy: Policy) => policy.paused && usedOf(policy) < allowedBy(policy);

/** "$50.00 a month", "2M tokens per run". */
export function limitInWords({ metric, amount, windowKind }: Policy) {
  return `${inWords(metric, amount)}${metric === "list_cents" ? " at list price" : ""} ${WINDOWS[windowKind]}`;
}

export function usedInWords(policy: Policy) {
  const used = inWords(policy.metric, usedOf(policy)).replace(/ \w+$/, "");
  return `${used} of ${inWords(policy.metric, allowedBy(policy))}`;
}

export function unitOf(metric: Metric) {
  return isMoney(metric) ? "Dollars" : METRICS[metric];
}

/** What was typed into an AmountInput called `amount`. */
export function amountIn(values: Values, metric: Metric) {
  return isMoney(metric) ? values.cents("amount") : values.count("amount")!;
}
