import { X } from "lucide-react";
import { api, ok } from "@/api/client";
import { useAgentLookup, useGoals, useLiveQuery, useProjects } from "@/api/queries";
import { Button } from "@/design/Button";

export const NARROWERS = {
  agentId: "Agent",
  teamId: "Team",
  projectId: "Project",
  goalId: "Goal",
  subtreeId: "Request",
  issueId: "Task",
  model: "Model",
  provider: "Provider",
  billingCode: "Billing code",
  requesterAgentId: "Asked by",
  failedRuns: "Failed runs",
};

export type Narrower = keyof typeof NARROWERS;

function useName(by: Narrower, value: string) {
  const isTask = by === "issueId" || by === "subtreeId";
  const agentOf = useAgentLookup();
  const projects = useProjects(by === "projectId").data;
  const goals = useGoals(by === "goalId").data;
  const task = useLiveQuery(
    ["cost-filter-task", value],
    () => ok(api.GET("/api/issues/{issueId}", { params: { path: { issueId: value } } })),
    { on: ["issue"], about: value, enabled: isTask },
  ).data;
  if (isTask) return task?.title;
  if (by === "projectId") return projects?.find(({ id }) => id === value)?.name;
  if (by === "goalId") return goals?.find(({ id }) => id === value)?.title;
  if (by === "failedRuns") return undefined;
  return by.endsWith("Id") ? agentOf(value)?.name : value;
}

/** An active filter. An address holds only its id. */
export function Narrowing({ by, value, onClear }: { by: Narrower; value: string; onClear: () => void }) {
  const name = useName(by, value);
  return (
    <Button onClick={onClear} title="Remove this filter" className="max-w-full md:max-w-80">
      <span className="truncate">{name ? `${NARROWERS[by]}: ${name}` : NARROWERS[by]}</span>
      <X size={14} className="shrink-0" />
    </Button>
  );
}
