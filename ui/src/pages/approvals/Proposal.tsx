import { lazy, Suspense, useEffect, useRef, useState, type ReactNode } from "react";
import { Button } from "@/design/Button";
import { Differences } from "@/domain/Differences";
import { words } from "@/lib/words";
import { Verbatim } from "@/pages/tools/Verbatim";
import { isOpen, isWritten, type Approval } from "./queries";

const Markdown = lazy(async () => ({ default: (await import("@/design/Markdown")).Markdown }));

const LEADING = ["title", "summary", "plan"];
const placeOf = (name: string) => (LEADING.includes(name) ? LEADING.indexOf(name) : LEADING.length);

/** What the asker wrote, which may be `clamped`, and what approving it does, which is always shown whole. */
export function Proposal({ approval, clamped }: { approval: Approval; clamped?: boolean }) {
  const { payload, changes, type } = approval;
  if (type === "call_tool")
    return <Verbatim label="Once, with exactly these arguments" text={String(changes[0]?.after)} />;
  const said = Object.entries(isWritten(approval) ? payload : { reason: payload.reason })
    .filter(([, value]) => (value ?? "") !== "" && value !== approval.title)
    .toSorted(([a], [b]) => placeOf(a) - placeOf(b))
    .map(([name, value]) => (
      <div key={name}>
        <p className="mb-1 text-xs font-medium wrap-anywhere text-muted">{words(name)}</p>
        <Said value={value} />
      </div>
    ));
  return (
    <div className="space-y-3 empty:hidden">
      {clamped && said.length > 0 ? <Clamp>{said}</Clamp> : said}
      {changes.length > 0 && (
        <div>
          <p className="mb-1 text-xs font-medium text-muted">
            {isOpen(approval) ? "What approving it does" : "What was asked for"}
          </p>
          <Differences changes={changes} newAgent={type === "hire_agent"} />
        </div>
      )}
    </div>
  );
}

const CLAMP_PIXELS = 240;

function Clamp({ children }: { children: ReactNode }) {
  const content = useRef<HTMLDivElement>(null);
  const [isLong, setLong] = useState(false);
  const [isWhole, setWhole] = useState(false);
  useEffect(() => {
    const element = content.current!;
    const observer = new ResizeObserver(() => setLong(element.offsetHeight > CLAMP_PIXELS));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <div>
      <div
        className={`overflow-hidden ${isLong && !isWhole ? "mask-b-from-80%" : ""}`}
        style={{ maxHeight: isWhole ? undefined : CLAMP_PIXELS }}
        // The keyboard can reach a link in the part that is cut off.
        onFocus={() => setWhole(true)}
      >
        <div ref={content} className="space-y-3">
          {children}
        </div>
      </div>
      {isLong && (
        <Button look="quiet" className="-ml-2.5" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : "Show all"}
        </Button>
      )}
    </div>
  );
}

function Said({ value }: { value: unknown }) {
  const isList = Array.isArray(value) && value.length > 0 && value.every((each) => typeof each === "string");
  if (isList || typeof value === "string") {
    const text = isList ? value.map((each) => `- ${each}`).join("\n") : String(value);
    return (
      <Suspense fallback={<p className="wrap-anywhere whitespace-pre-wrap">{text}</p>}>
        <Markdown>{text}</Markdown>
      </Suspense>
    );
  }
  return <pre className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{JSON.stringify(value, null, 2)}</pre>;
}
