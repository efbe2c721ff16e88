import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/types";
import { usePaths } from "@/lib/paths";
import { IncidentButtons } from "./IncidentButtons";

export function IncidentRow({ incident }: { incident: Schemas["Incident"] }) {
  const paths = usePaths();
  const { id, name, runId } = incident;
  const [isStop, isOpen] = [incident.thresholdType === "hard", incident.status === "open"];
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-3 py-2">
      <p className="min-w-0 flex-1 basis-72 wrap-anywhere">
        {runId ? (
          <>
            <Link to={paths.run(runId)} className="link">
              A run
            </Link>{" "}
            reached the {name}.{isStop && " The next one waits."}
          </>
        ) : (
          `The ${name} ${isStop ? "is spent, so work waits" : "has passed its warning level"}.`
        )}
        {!isOpen && <span className="text-muted"> You kept it paused.</span>}
      </p>
      <div className="flex flex-wrap gap-2">
        <IncidentButtons incidentId={id} isStop={isStop} isCap={Boolean(runId)} isOpen={isOpen} />
      </div>
    </li>
  );
}
