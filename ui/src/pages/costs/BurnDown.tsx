import type { Schemas } from "@/api/types";
import { calendarDay, dollars } from "@/lib/format";

type Props = { month: Schemas["Forecast"] };

/** When the budget runs out, where the month ends, and how much that rests on. */
export function Outlook({ month }: Props) {
  const { projection: ahead, ranOutOn } = month;
  const end = ranOutOn
    ? `The budget ran out on ${calendarDay(ranOutOn)}.`
    : ahead?.runsOutOn && `The budget runs out around ${calendarDay(ahead.runsOutOn)}.`;
  if (!month.spentMicros && !ahead?.monthEndMicros) return null;
  return (
    <p>
      {end && <span className={`font-medium ${ranOutOn ? "text-bad" : "text-warn"}`}>{end} </span>}
      {ahead && `At this rate the month comes to about ${dollars(ahead.monthEndMicros)}. `}
      <span className="text-muted">
        {ahead
          ? `Going by ${ahead.basisDays < 7 ? "only " : ""}the last ${ahead.basisDays} days: ` +
            `${dollars(ahead.lowMicros)} to ${dollars(ahead.highMicros)}.`
          : "A forecast needs two days of history."}
      </span>
    </p>
  );
}

/** What is left of the budget after each day, and dashed, where the recent rate leads. */
export function BurnDown({ month }: Props) {
  const { budgetMicros: budget, spentMicros: spent, days, projection: ahead } = month;
  const length = Number(month.lastDay.slice(-2));
  // Today is partly over. The rate says how much of the month was still to come.
  const daysLeft = ahead?.dailyMicros ? (ahead.monthEndMicros - spent) / ahead.dailyMicros : length - days.length;
  const now = Math.max(length - daysLeft, days.length - 1);
  const at = (day: number, micros: number) => `${(100 * day) / length},${(100 * micros) / budget}`;
  const past = days.map((day, index) => at(Math.min(index + 1, now), Math.min(day.spentMicros, budget)));
  const line = [at(0, 0), ...past].join(" ");
  const left = `${dollars(Math.max(budget - spent, 0))} left of ${dollars(budget)}`;
  const stroke = { fill: "none", vectorEffect: "non-scaling-stroke" };
  return (
    <figure className="space-y-1.5 text-xs text-muted">
      <figcaption className="h-4 tabular-nums">{left}</figcaption>
      <svg
        role="img"
        aria-label={`Budget left by day. ${left}.`}
        viewBox="0 -1 100 101"
        preserveAspectRatio="none"
        className="h-28 w-full border-b"
      >
        <polyline points="0,0 100,100" className="stroke-line" {...stroke} />
        <polygon points={`${line} ${at(now, budget)} 0,100`} className="fill-solid/15" />
        <polyline points={line} className="stroke-solid" strokeWidth={2} {...stroke} />
        {ahead && spent < budget && (
          <>
            <polygon
              points={[at(now, spent), at(length, ahead.lowMicros), at(length, ahead.highMicros)].join(" ")}
              className="fill-muted/10"
            />
            <polyline
              points={`${at(now, spent)} ${at(length, ahead.monthEndMicros)}`}
              className={ahead.runsOutOn ? "stroke-warn" : "stroke-muted"}
              strokeWidth={1.5}
              strokeDasharray="4 4"
              {...stroke}
            />
          </>
        )}
      </svg>
      <div aria-hidden className="flex justify-between">
        <span>{calendarDay(month.firstDay)}</span>
        <span>{calendarDay(month.lastDay)}</span>
      </div>
    </figure>
  );
}
