import clsx from "clsx";
import { Terminal } from "lucide-react";
import { useRef, useState } from "react";
import { Empty, Failed, Loading } from "@/design/States";
import { Following } from "./Following";
import type { LogText } from "./logText";
import { ReadingFailed } from "./ReadingFailed";
import { useRunLog } from "./useRunOutput";

const ROW_HEIGHT = 18;
const PADDING = { x: 16, y: 12 };
const SPARE_ROWS = 40;
/** Browsers cut taller elements short. A longer log moves by more than a pixel for each pixel scrolled. */
const MAX_HEIGHT = 8_000_000;
const RULER = "0".repeat(20);

const STREAM_LOOKS: Record<string, string> = { stderr: "text-warn", system: "text-muted italic", setup: "text-muted" };

export function LogView({ runId, live }: { runId: string; live: boolean }) {
  const { log, bytes, caughtUp, error, catchUp } = useRunLog(runId);
  if (!bytes) {
    if (error) return <Failed error={error} retry={catchUp} />;
    if (!caughtUp) return <Loading />;
    return <Empty icon={Terminal} title={live ? "No output yet" : "This run printed nothing"} />;
  }
  return (
    <>
      {error && <ReadingFailed error={error} retry={catchUp} />}
      {!error && !caughtUp && (
        <p role="status" className="border-b px-4 py-1.5 text-xs text-muted">
          Loading the log: {Math.round(bytes / 1e6)} MB so far…
        </p>
      )}
      <Rows log={log} />
    </>
  );
}

function Rows({ log }: { log: LogText }) {
  const ruler = useRef<HTMLSpanElement>(null);
  const [{ top, height, columns }, setView] = useState({ top: 0, height: 0, columns: 100 });

  function look(scroller: HTMLElement) {
    const letter = ruler.current!.getBoundingClientRect().width / RULER.length;
    // Hidden behind another view, it has no size.
    if (!letter) return;
    const fitting = Math.floor((scroller.clientWidth - 2 * PADDING.x) / letter);
    setView({ top: scroller.scrollTop, height: scroller.clientHeight, columns: Math.max(fitting, 20) });
  }

  const fullHeight = log.rowCount(columns) * ROW_HEIGHT + 2 * PADDING.y;
  const sheetHeight = Math.min(fullHeight, MAX_HEIGHT);
  const progress = Math.min(top / Math.max(sheetHeight - height, 1), 1);
  const skippedHeight = Math.round(progress * (fullHeight - sheetHeight));
  const first = Math.max(Math.floor((top + skippedHeight) / ROW_HEIGHT) - SPARE_ROWS, 0);
  const rows = log.rows(first, Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS, columns);

  return (
    <Following label="Log" onView={look}>
      <div className="relative overflow-y-clip font-mono text-xs whitespace-pre" style={{ height: sheetHeight }}>
        <span ref={ruler} aria-hidden className="invisible absolute">
          {RULER}
        </span>
        <div className="absolute" style={{ left: PADDING.x, top: PADDING.y + first * ROW_HEIGHT - skippedHeight }}>
          {rows.map((row, index) => (
            <div
              key={first + index}
              className={clsx("leading-4.5", STREAM_LOOKS[row.stream])}
              style={{ height: ROW_HEIGHT }}
            >
              {row.text}
            </div>
          ))}
        </div>
      </div>
    </Following>
  );
}
