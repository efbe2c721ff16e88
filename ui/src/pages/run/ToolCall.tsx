import clsx from "clsx";
import { ChevronRight, LoaderCircle } from "lucide-react";
import { memo, useState } from "react";
import { words } from "@/lib/words";
import { plainText } from "./logText";
import type { RunEvent } from "./useRunOutput";

/** The inputs that say most about a call, best first. */
const TELLING_INPUTS = ["description", "command", "file_path", "pattern", "url", "query", "skill"];
const MAX_GIST_CHARS = 300;

function inputsOf(call: RunEvent): [string, string][] {
  const input = call.payload?.input ?? {};
  const entries = typeof input === "object" ? Object.entries(input) : [["input", input] as const];
  return entries.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value, null, 2)]);
}

type Props = { call: RunEvent; result?: RunEvent; live: boolean };

export const ToolCall = memo(function ToolCall({ call, result, live }: Props) {
  const [open, setOpen] = useState(false);
  const inputs = new Map(inputsOf(call));
  const gist = TELLING_INPUTS.map((name) => inputs.get(name)).find(Boolean) ?? [...inputs.values()][0];
  const failed = result?.payload?.isError === true;
  return (
    <div className="-mx-2">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-9 w-full items-center gap-2 rounded-md px-2 text-left hover:bg-hover md:h-7"
      >
        <ChevronRight size={14} className={clsx("shrink-0 text-muted", open && "rotate-90")} />
        <span className="max-w-1/2 shrink-0 truncate font-medium">{call.message}</span>
        <span className="min-w-0 flex-1 truncate font-mono text-xs text-muted">{gist?.slice(0, MAX_GIST_CHARS)}</span>
        {failed && <span className="text-xs font-medium text-bad">Failed</span>}
        {!result && live && (
          <LoaderCircle role="img" aria-label="Running" size={14} className="animate-spin text-muted" />
        )}
      </button>
      {open && (
        <dl className="mx-2 mt-1 mb-2 divide-y rounded-md border bg-sunken md:ml-7.5">
          {[...inputs].map(([name, text]) => (
            <Part key={name} label={words(name)} text={text} />
          ))}
          {result ? (
            <Part label={failed ? "Error" : "Result"} text={plainText(result.message) || "No output"} />
          ) : (
            <Part label="Result" text={live ? "Still running" : "The run ended before this returned"} />
          )}
        </dl>
      )}
    </div>
  );
});

function Part({ label, text }: { label: string; text: string }) {
  return (
    <div className="px-3 py-2 text-xs">
      <dt className="mb-0.5 text-muted">{label}</dt>
      <dd tabIndex={0} className="max-h-80 overflow-y-auto font-mono wrap-anywhere whitespace-pre-wrap">
        {text}
      </dd>
    </div>
  );
}
