import { Link } from "@tanstack/react-router";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Meter } from "@/design/Marks";
import { counted, dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";

type Tally = Schemas["Tally"];

/** The tasks and cost of each goal and project, by its id. */
export function useProgress() {
  return useLiveQuery(
    ["progress"],
    async (path) => {
      const tallies = new Map<string, Tally>();
      for (let offset = 0; ; offset += PAGE_LIMIT) {
        const params = { path, query: { limit: PAGE_LIMIT, offset } };
        const { goals, projects } = await ok(api.GET("/api/companies/{companyId}/progress", { params }));
        for (const tally of [...goals, ...projects]) tallies.set(tally.id, tally);
        if (Math.max(goals.length, projects.length) < PAGE_LIMIT) return tallies;
      }
    },
    { on: ["issue", "cost", "goal", "project"] },
  );
}

const MAX_INDENT = 6;

type RowProps = {
  icon: LucideIcon;
  title: string;
  reached: boolean;
  facts: (string | null | undefined)[];
  depth?: number;
  tally: Tally | undefined;
  /** Narrows the list of tasks to its own. */
  filter: Record<string, string>;
  onEdit: () => void;
  /** A line of its own, under the title. */
  below?: ReactNode;
  children: ReactNode;
};

/** A goal or a project: how far along it is, and all that it has cost. */
export function PlanRow({ icon: Icon, title, reached, facts, depth = 0, tally, filter, onEdit, ...slots }: RowProps) {
  const paths = usePaths();
  const indent = 20 * Math.min(depth, MAX_INDENT);
  return (
    <li className="row flex-wrap gap-y-0 py-2">
      <button
        type="button"
        onClick={onEdit}
        className="group flex min-w-0 flex-1 basis-72 gap-2.5 text-left"
        style={{ paddingLeft: indent }}
      >
        <Icon size={15} className={`mt-0.5 shrink-0 ${reached ? "text-good" : "text-muted"}`} />
        <span className="min-w-0">
          <span className="line-clamp-2 font-medium wrap-anywhere group-hover:underline">{title}</span>
          <span className="block truncate text-xs text-muted">{facts.filter(Boolean).join(" · ")}</span>
        </span>
      </button>
      <div className="ml-auto flex flex-wrap items-center justify-end gap-x-2 text-xs md:gap-x-3 tabular-nums">
        {tally && (
          <>
            <Meter
              label="Tasks done"
              value={tally.doneCount}
              max={tally.issueCount}
              tone="good"
              className="w-16 md:w-24"
            />
            <Link to={paths.tasks} search={filter} className="min-w-24 py-1 text-muted hover:text-ink hover:underline">
              {tally.issueCount ? `${tally.doneCount} of ${counted(tally.issueCount, "task")}` : "No tasks"}
            </Link>
            <span className="min-w-14 text-right font-medium">{dollars(tally.costMicros)}</span>
          </>
        )}
        {slots.children}
      </div>
      {slots.below && (
        <div className="flex min-w-0 basis-full flex-wrap" style={{ paddingLeft: 15 + indent }}>
          {slots.below}
        </div>
      )}
    </li>
  );
}
