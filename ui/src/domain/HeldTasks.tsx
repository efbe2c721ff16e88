import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/types";
import { usePaths } from "@/lib/paths";

const NAMED = 8;

/** The tasks that wait for an escalation to be settled. */
export function HeldTasks({ escalation: { issues, issueCount } }: { escalation: Schemas["Escalation"] }) {
  const paths = usePaths();
  if (!issueCount) return null;
  return (
    <p className="flex flex-wrap items-center gap-x-2 text-xs text-muted">
      Holds up
      {issues.slice(0, NAMED).map(({ id, identifier, title }) => (
        <Link key={id} to={paths.task(identifier)} title={title} className="link py-1">
          {identifier}
        </Link>
      ))}
      {issueCount > NAMED && `and ${(issueCount - NAMED).toLocaleString("en-US")} more`}
    </p>
  );
}
