import { TriangleAlert } from "lucide-react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { WithCode } from "@/domain/WithCode";
import type { RunEvent } from "./useRunOutput";

/** What did not go as planned while a run was prepared. Its first event tells. */
export function Warnings({ first }: { first: RunEvent | undefined }) {
  const warnings = first?.payload?.warnings as string[] | undefined;
  if (!warnings) return null;
  return (
    <ul
      aria-label="Warnings"
      tabIndex={0}
      className="max-h-32 shrink-0 space-y-1 overflow-y-auto border-b px-4 py-2 text-warn"
    >
      {warnings.map((warning, index) => (
        <li key={index} className="flex gap-2 wrap-anywhere">
          <TriangleAlert size={14} className="mt-0.5 shrink-0" />
          <p>
            <WithCode text={warning} />
          </p>
        </li>
      ))}
    </ul>
  );
}

/** The same, for a run that has no transcript to take them from. */
export function FetchedWarnings({ runId }: { runId: string }) {
  const params = { path: { runId }, query: { limit: 1 } };
  const events = useLiveQuery(
    ["first-event", runId],
    () => ok(api.GET("/api/heartbeat-runs/{runId}/events", { params })),
    {
      on: ["run"],
      about: runId,
    },
  );
  return <Warnings first={events.data?.[0]} />;
}
