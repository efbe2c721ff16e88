import { useRef, useState } from "react";
import { api, ApiError, ok, PAGE_LIMIT } from "@/api/client";
import { useFrames, type Frame } from "@/api/live";
import type { Schemas } from "@/api/types";
import { LogText, recordsOf } from "./logText";
import { useCatchUp } from "./useCatchUp";

export type RunEvent = Schemas["RunEvent"];

const LOG_PAGE_BYTES = 4 * 1024 * 1024;

export function isAbout(frame: Frame, type: string, runId: string) {
  return frame.type === type && (frame.payload as { runId: string }).runId === runId;
}

/** The transcript so far. Events are numbered without gaps, so a frame out of turn means that some were missed. */
export function useRunEvents(runId: string) {
  const [events, setEvents] = useState<RunEvent[]>([]);
  const lastSeq = useRef(0);

  function append(arrived: RunEvent[]) {
    const unseen = arrived.filter((event) => event.seq > lastSeq.current);
    if (!unseen.length) return;
    lastSeq.current = unseen.at(-1)!.seq;
    setEvents((old) => [...old, ...unseen]);
  }

  const reading = useCatchUp(async (signal) => {
    const params = { path: { runId }, query: { afterSeq: lastSeq.current, limit: PAGE_LIMIT } };
    const page = await ok(api.GET("/api/heartbeat-runs/{runId}/events", { params, signal }));
    append(page);
    return page.length === PAGE_LIMIT;
  });

  useFrames((frame) => {
    if (frame.type === "ready") reading.catchUp();
    if (!isAbout(frame, "heartbeat.run.event", runId)) return;
    const event = frame.payload as RunEvent;
    if (event.seq > lastSeq.current + 1) reading.catchUp();
    else append([event]);
  });

  return { events, ...reading };
}

/** The log so far. A frame may be cut short, so it only says that there is more to read. */
export function useRunLog(runId: string) {
  const [log] = useState(() => new LogText());
  const [bytes, setBytes] = useState(0);
  const offset = useRef(0);

  const reading = useCatchUp(async (signal) => {
    const params = { path: { runId }, query: { offset: offset.current, limitBytes: LOG_PAGE_BYTES } };
    const page = await ok(api.GET("/api/heartbeat-runs/{runId}/log", { params, signal })).catch((error: unknown) => {
      const notWrittenYet = error instanceof ApiError && error.status === 404;
      if (!notWrittenYet) throw error;
    });
    if (!page) return false;
    for (const { stream, chunk } of recordsOf(page.content)) log.append(stream, chunk);
    offset.current = page.endOffset;
    setBytes(page.endOffset);
    return page.nextOffset !== undefined;
  });

  useFrames((frame) => {
    if (frame.type === "ready" || isAbout(frame, "heartbeat.run.log", runId)) reading.catchUp();
  });

  return { log, bytes, ...reading };
}
