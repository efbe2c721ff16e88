import type { Scope } from "./amounts";

/** From the widest down, which is also the order of the list. */
export const SCOPES: Record<Scope["scopeType"], { label: string; covers?: string }> = {
  company: { label: "Company" },
  team: { label: "Team", covers: "A manager and everyone below." },
  agent: { label: "Agent" },
  goal: { label: "Goal", covers: "It includes the goals below it." },
  project: { label: "Project" },
  issue: { label: "Task", covers: "It includes its subtasks, and what is asked of others for it." },
  billing_code: { label: "Billing code", covers: "Every task with this code, and what is done for those." },
};
