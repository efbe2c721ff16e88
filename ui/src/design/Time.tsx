import { useEffect, useState } from "react";
import { ago, clockTime, duration } from "@/lib/format";

export function useNow(everyMs: number | null) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (everyMs === null) return;
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Ago({ time }: { time: string }) {
  return (
    <time
      dateTime={time}
      title={new Date(time).toLocaleString()}
      className="shrink-0 text-xs whitespace-nowrap text-muted"
    >
      {ago(time, useNow(30_000))}
    </time>
  );
}

export function At({ time }: { time: string }) {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()} className="whitespace-nowrap">
      {clockTime(time, useNow(60_000))}
    </time>
  );
}

/** Counts up until there is an end. */
export function Elapsed({ from, to }: { from: string; to?: string | null }) {
  const now = useNow(to ? null : 1000);
  return <span className="tabular-nums">{duration((to ? Date.parse(to) : now) - Date.parse(from))}</span>;
}
