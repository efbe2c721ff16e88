import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Schemas } from "@/api/types";
import { WithCode } from "@/domain/WithCode";

const VERDICTS = { pass: "Ready", warn: "Ready, with a warning", fail: "Not ready" };

const MARKS = {
  info: <CircleCheck size={14} className="text-good" />,
  warn: <TriangleAlert size={14} className="text-warn" />,
  error: <CircleAlert size={14} className="text-bad" />,
};

/** What a runtime test found, and what to do about it. */
export function RuntimeReport({ report }: { report: Schemas["RuntimeReport"] }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [report]);
  return (
    <div
      ref={box}
      role="status"
      aria-label="Runtime test"
      className="scroll-mb-16 space-y-1.5 rounded-md border bg-sunken p-3"
    >
      <p className="font-medium">
        {VERDICTS[report.status]}
        {report.version && <span className="font-normal text-muted"> · version {report.version}</span>}
      </p>
      {report.checks?.map(({ code, level, message, hint }) => (
        <div key={code} className="flex gap-2">
          <span className="mt-0.5">{MARKS[level]}</span>
          <p className="min-w-0 wrap-anywhere">
            <WithCode text={message} />
            {hint && !message.includes(hint) && (
              <span className="block text-muted">
                <WithCode text={hint} />
              </span>
            )}
          </p>
        </div>
      ))}
    </div>
  );
}
