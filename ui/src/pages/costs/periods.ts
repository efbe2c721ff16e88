const DAY_MS = 86_400_000;

export const PERIODS = [
  { value: "month", label: "This month" },
  { value: "last-month", label: "Last month" },
  { value: "7", label: "Last 7 days" },
  { value: "30", label: "Last 30 days" },
  { value: "90", label: "Last 90 days" },
];

export type Period = { from: string; to: string; days: string[] };

/** Whole UTC days, as budgets count them. An unknown name means this month. */
export function periodNamed(name: string | undefined, now: Date): Period {
  const [year, month] = [now.getUTCFullYear(), now.getUTCMonth()];
  const tomorrow = Date.UTC(year, month, now.getUTCDate() + 1);
  const lastDays = PERIODS.some(({ value }) => value === name) ? Number(name) : NaN;
  const shift = name === "last-month" ? -1 : 0;
  const start = lastDays ? tomorrow - lastDays * DAY_MS : Date.UTC(year, month + shift);
  const end = lastDays ? tomorrow : Date.UTC(year, month + shift + 1);
  const iso = (time: number) => new Date(time).toISOString();
  const days = Array.from({ length: (end - start) / DAY_MS }, (_, index) => iso(start + index * DAY_MS).slice(0, 10));
  return { from: iso(start), to: iso(end - 1), days };
}
