const DAY_MS = 86_400_000;

export const PERIODS = [
  { value: "month", label: "This month" },
  { value: "last-month", label: "Last month" },
  { value: "7", label: "Last 7 days" },
  { value: "30", label: "Last 30 days" },
  { value: "90", label: "Last 90 days" },
];

export const CHOSEN_DAYS = "days";
// The chart draws a bar for each.
const MOST_DAYS = 5 * 366;

export type Period = { name: string; from: string; to: string; days: string[] };

/** The name of the period from one day to another, if there is such a period. */
export function nameOfDays(first: string, last: string) {
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  const areDays = [first, last].every((day) => /^(19[7-9]\d|2\d{3})-\d\d-\d\d$/.test(day));
  return areDays && length >= 1 && length <= MOST_DAYS ? `${first}_${last}` : undefined;
}

/** Whole UTC days, as budgets count them. An unknown name means this month. */
export function periodNamed(name: string | undefined, now: Date): Period {
  const [first = "", last = ""] = name?.split("_") ?? [];
  if (nameOfDays(first, last)) return between(CHOSEN_DAYS, Date.parse(first), Date.parse(last) + DAY_MS);
  const known = PERIODS.find(({ value }) => value === name)?.value ?? "month";
  const [year, month] = [now.getUTCFullYear(), now.getUTCMonth()];
  const tomorrow = Date.UTC(year, month, now.getUTCDate() + 1);
  if (Number(known)) return between(known, tomorrow - Number(known) * DAY_MS, tomorrow);
  const shift = known === "last-month" ? -1 : 0;
  return between(known, Date.UTC(year, month + shift), Date.UTC(year, month + shift + 1));
}

function between(name: string, start: number, end: number): Period {
  const iso = (time: number) => new Date(time).toISOString();
  const days = Array.from({ length: (end - start) / DAY_MS }, (_, index) => iso(start + index * DAY_MS).slice(0, 10));
  return { name, from: iso(start), to: iso(end - 1), days };
}
