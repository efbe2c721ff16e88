import { Link } from "@tanstack/react-router";
import { usePersonName } from "@/api/people";
import { useAgentLookup } from "@/api/queries";
import type { Activity } from "@/api/types";
import { Ago } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { sentence } from "./sentences";

/** An entry of the activity log as a sentence, with when it happened. */
export function ActivityLine({ entry, within }: { entry: Activity; within?: "task" }) {
  const paths = usePaths();
  const agentOf = useAgentLookup();
  const person = usePersonName();
  const parts = sentence(entry, { agent: (id) => agentOf(id)?.name, person, withinTask: within === "task" });
  return (
    <div className="flex min-w-0 flex-1 items-baseline gap-3">
      <p className="min-w-0 flex-1 wrap-anywhere text-muted">
        {parts.map((part, index) =>
          typeof part === "string" ? (
            part
          ) : (
            <Link key={index} to={paths[part.page](part.id)} className="link">
              {part.text}
            </Link>
          ),
        )}
      </p>
      <Ago time={entry.createdAt} />
    </div>
  );
}
