import type { ReactNode } from "react";
import type { Anchor } from "./patch";

/** The line that a comment is about, as it read then. `children` may make a link of where it is. */
export function Quote({ anchor, children }: { anchor: Anchor; children?: (place: string) => ReactNode }) {
  const place = `${anchor.path}, ${anchor.side === "old" ? "old line" : "line"} ${anchor.line}`;
  return (
    <div className="mb-2 divide-y rounded-md border bg-sunken text-xs wrap-anywhere *:px-2 *:py-1">
      <p className="text-muted">{children?.(place) ?? place}</p>
      {anchor.text?.trim() && <p className="font-mono whitespace-pre-wrap">{anchor.text}</p>}
    </div>
  );
}
