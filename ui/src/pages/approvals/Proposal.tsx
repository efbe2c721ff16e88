import { lazy, Suspense } from "react";
import { Differences } from "@/domain/Differences";
import { words } from "@/lib/words";
import { isOpen, isWritten, type Approval } from "./queries";

const Markdown = lazy(async () => ({ default: (await import("@/design/Markdown")).Markdown }));

/** What the asker wrote, and what approving it does. */
export function Proposal({ approval }: { approval: Approval }) {
  const { payload, changes, type } = approval;
  const said = Object.entries(isWritten(approval) ? payload : { reason: payload.reason }).filter(
    ([, value]) => (value ?? "") !== "" && value !== approval.title,
  );
  return (
    <div className="space-y-3 empty:hidden">
      {said.map(([name, value]) => (
        <div key={name}>
          <p className="mb-1 text-xs font-medium wrap-anywhere text-muted">{words(name)}</p>
          <Said value={value} />
        </div>
      ))}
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

function Said({ value }: { value: unknown }) {
  const isList = Array.isArray(value) && value.length > 0 && value.every((each) => typeof each === "string");
  if (isList || typeof value === "string") {
    return (
      <Suspense>
        <Markdown>{isList ? value.map((each) => `- ${each}`).join("\n") : String(value)}</Markdown>
      </Suspense>
    );
  }
  return <pre className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{JSON.stringify(value, null, 2)}</pre>;
}
