import { useState } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Button } from "@/design/Button";
import { Loaded } from "@/design/States";
import { Steps } from "@/domain/Steps";
import { counted } from "@/lib/format";

const ORIGINS = { person: "the board", timer: "a timer", agent: "an agent", system: "Headcount, to carry work on" };

/** The runs that led to this one, back to what set them off. They are fetched on request. */
export function Causes({ runId }: { runId: string }) {
  const [shown, setShown] = useState(false);
  const query = useLiveQuery(
    ["causes", runId],
    () => ok(api.GET("/api/heartbeat-runs/{runId}/why", { params: { path: { runId } } })),
    { on: ["run", "cost"], about: runId, enabled: shown },
  );
  return (
    <div className="mt-2 space-y-2">
      <Button aria-expanded={shown} onClick={() => setShown(!shown)}>
        {shown ? "Hide" : "Show"} the chain of causes
      </Button>
      {shown && (
        <Loaded query={query}>
          {({ startedBy, steps, omittedSteps }) => (
            <div>
              <p className="px-1 text-xs text-muted">
                Started by {ORIGINS[startedBy]}.{omittedSteps > 0 && ` After ${counted(omittedSteps, "earlier run")}:`}
              </p>
              <Steps label="Chain of causes" steps={steps} />
            </div>
          )}
        </Loaded>
      )}
    </div>
  );
}
