import { useState } from "react";
import type { Schemas } from "@/api/types";
import { calendarDay, dollars } from "@/lib/format";
import { costOf } from "./amounts";

type Props = { days: string[]; spend: Schemas["DaySpend"][] };

/** A bar for each day. Pointing at one, or touching it, gives its figure. */
export function DailyChart({ days, spend }: Props) {
  const [pointed, setPointed] = useState<string>();
  const byDay = new Map(spend.map((row) => [row.day, row.costMicros]));
  const highest = Math.max(0, ...byDay.values());
  const peak = spend.find((row) => row.costMicros === highest)?.day;
  const told = pointed ?? peak;
  const toldRow = spend.find((row) => row.day === told);
  const figures = spend.map((row) => `${calendarDay(row.day)}: ${costOf(row)}`);
  return (
    <figure className="space-y-1.5 text-xs text-muted">
      <figcaption className="h-4 tabular-nums">
        {told
          ? `${pointed ? "" : "Highest: "}${toldRow ? costOf(toldRow) : dollars(0)} on ${calendarDay(told)}`
          : "No spend"}
      </figcaption>
      <div
        role="img"
        aria-label={`Spend by day. ${figures.join(", ") || "None"}.`}
        className="flex h-28 border-b"
        onPointerLeave={(event) => event.pointerType === "mouse" && setPointed(undefined)}
      >
        {days.map((day) => (
          <div
            key={day}
            onPointerEnter={() => setPointed(day)}
            className={`flex min-w-0 flex-1 items-end justify-center ${day === pointed ? "bg-hover" : ""}`}
          >
            {!!byDay.get(day) && (
              <div
                className="min-h-0.5 w-2/3 max-w-10 rounded-t-sm bg-solid"
                style={{ height: `${(100 * byDay.get(day)!) / highest}%` }}
              />
            )}
          </div>
        ))}
      </div>
      <div aria-hidden className="flex justify-between">
        {[0, days.length >> 1, days.length - 1].map((index) => (
          <span key={index}>{calendarDay(days[index]!)}</span>
        ))}
      </div>
    </figure>
  );
}
