import { LoaderCircle, MessageSquareText, TriangleAlert } from "lucide-react";
import { Markdown } from "@/design/Markdown";
import { Empty, Failed, Loading } from "@/design/States";
import { Following } from "./Following";
import { plainText } from "./logText";
import { ReadingFailed } from "./ReadingFailed";
import { ToolCall } from "./ToolCall";
import { useRunEvents, type RunEvent } from "./useRunOutput";
import { Warnings } from "./Warnings";

// The other events are told by the run's details.
const SHOWN: RunEvent["eventType"][] = ["text", "tool.call", "error"];

export function Transcript({ runId, live }: { runId: string; live: boolean }) {
  const { events, caughtUp, error, catchUp } = useRunEvents(runId);
  const shown = events.filter((event) => SHOWN.includes(event.eventType));
  const results = new Map(
    events.filter((event) => event.eventType === "tool.result").map((event) => [event.payload?.id, event]),
  );
  if (!shown.length) {
    if (error) return <Failed error={error} retry={catchUp} />;
    if (!caughtUp) return <Loading />;
    if (!live) {
      return (
        <>
          <Warnings first={events[0]} />
          <Empty icon={MessageSquareText} title="The agent said nothing in this run" />
        </>
      );
    }
  }
  return (
    <>
      {error && <ReadingFailed error={error} retry={catchUp} />}
      <Warnings first={events[0]} />
      <Following label="Transcript">
        <div className="mx-auto max-w-3xl p-4 md:px-6">
          {shown.map((event) =>
            event.eventType === "tool.call" ? (
              <ToolCall key={event.seq} call={event} result={results.get(event.payload?.id)} live={live} />
            ) : (
              <div key={event.seq} className="py-2">
                {event.eventType === "text" ? <Markdown>{event.message}</Markdown> : <Problem text={event.message} />}
              </div>
            ),
          )}
          {live && (
            <p role="status" className="flex items-center gap-2 py-2 text-muted">
              <LoaderCircle size={14} className="animate-spin" />
              Working…
            </p>
          )}
        </div>
      </Following>
    </>
  );
}

function Problem({ text }: { text: string }) {
  return (
    <p className="flex gap-2 wrap-anywhere whitespace-pre-wrap text-warn">
      <TriangleAlert size={14} className="mt-0.5 shrink-0" />
      {plainText(text)}
    </p>
  );
}
