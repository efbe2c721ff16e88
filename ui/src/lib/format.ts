const MICROS_PER_CENT = 10_000;

const wholeCents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** `$2.30`, or four decimals for an amount that would otherwise read as nothing. */
export function dollars(micros: number) {
  if (micros > 0 && micros < MICROS_PER_CENT) return `$${(Math.max(micros, 100) / 1e6).toFixed(4)}`;
  return wholeCents.format(Math.round(micros / MICROS_PER_CENT) / 100);
}

/** A price is never rounded: `$3.00`, `$0.075`. */
export function rate(micros: number) {
  return `$${(micros / 1e6).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`;
}

export function percent(part: number, whole: number) {
  return whole ? Math.floor((100 * part) / whole) : 0;
}

export function compactNumber(value: number) {
  return compact.format(value);
}

export function counted(count: number, noun: string) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number) {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  const whole = Math.floor(seconds);
  if (whole < 60) return `${whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function ago(timestamp: string, now: number) {
  const then = new Date(timestamp);
  const minutes = Math.floor((now - then.getTime()) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h ago`;
  if (minutes < 7 * 24 * 60) return `${Math.floor(minutes / (24 * 60))}d ago`;
  const year = then.getFullYear() === new Date(now).getFullYear() ? undefined : "numeric";
  return then.toLocaleDateString(undefined, { month: "short", day: "numeric", year });
}

/** The time of day, with the date unless it is today's. */
export function clockTime(timestamp: string, now: number) {
  const then = new Date(timestamp);
  const day = then.toDateString() === new Date(now).toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  const year = then.getFullYear() === new Date(now).getFullYear() ? undefined : "numeric";
  return then.toLocaleString(undefined, { year, ...day, hour: "numeric", minute: "2-digit" });
}

/** A date without a time, such as `2031-03-14`, which means the same day everywhere. */
export function calendarDay(day: string, options: Intl.DateTimeFormatOptions = { month: "short", day: "numeric" }) {
  return new Date(day).toLocaleDateString(undefined, { ...options, timeZone: "UTC" });
}
