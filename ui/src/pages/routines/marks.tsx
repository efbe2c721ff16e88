import type { Schemas } from "@/api/types";
import { Badge, type Tone } from "@/design/Marks";
import { words } from "@/lib/words";
import type { Firing, Routine } from "./queries";

const RESULTS: Record<Firing["status"], [string, Tone]> = {
  issue_created: ["Task made", "accent"],
  completed: ["Done", "good"],
  coalesced: ["Joined", "muted"],
  skipped: ["Skipped", "muted"],
  failed: ["Failed", "bad"],
};

export function Result({ firing }: { firing: Firing }) {
  const [label, tone] = RESULTS[firing.status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function RoutineState({ status }: Pick<Routine, "status">) {
  return <Badge tone={({ active: "good", paused: "warn", archived: "muted" } as const)[status]}>{words(status)}</Badge>;
}

/** In the schedule's own time zone, as its words are. */
export function NextTimes({ schedule }: { schedule: Schemas["Schedule"] }) {
  const options = { weekday: "short", year: "numeric", month: "short", day: "numeric" } as const;
  const format = new Intl.DateTimeFormat(undefined, {
    ...options,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZone: schedule.timezone,
    timeZoneName: "short",
  });
  return (
    <ol aria-label="Next five times" className="text-xs text-muted tabular-nums">
      {schedule.nextTimes.map((time) => (
        <li key={time}>
          <time dateTime={time}>{format.format(new Date(time))}</time>
        </li>
      ))}
    </ol>
  );
}
