import { createContext, use } from "react";
import {
  Activity,
  Bell,
  BookOpen,
  CalendarClock,
  CircleDollarSign,
  Cpu,
  Folder,
  Gauge,
  House,
  Inbox,
  KeyRound,
  ListTodo,
  Network,
  Puzzle,
  Settings,
  Stamp,
  Target,
  Users,
  Wrench,
} from "lucide-react";
import { useMay } from "@/api/rights";

/** The company's pages, each with the key that follows `g` to reach it. */
const PLACES = [
  { path: "home", label: "Home", icon: House, key: "h" },
  { path: "inbox", label: "Inbox", icon: Inbox, key: "i" },
  { path: "tasks", label: "Tasks", icon: ListTodo, key: "t" },
  { path: "org", label: "Org chart", icon: Network, key: "o" },
  { path: "approvals", label: "Approvals", icon: Stamp, key: "v" },
  { path: "goals", label: "Goals", icon: Target, key: "g" },
  { path: "projects", label: "Projects", icon: Folder, key: "p" },
  { path: "routines", label: "Routines", icon: CalendarClock, key: "r" },
  { path: "skills", label: "Skills", icon: BookOpen, key: "k" },
  { path: "tools", label: "Tools", icon: Wrench, key: "l" },
  { path: "models", label: "Models", icon: Cpu, key: "m" },
  { path: "secrets", label: "Secrets", icon: KeyRound, key: "e", least: "admin" },
  { path: "plugins", label: "Plugins", icon: Puzzle, key: "x" },
  { path: "costs", label: "Costs", icon: CircleDollarSign, key: "c" },
  { path: "budgets", label: "Budgets", icon: Gauge, key: "b" },
  { path: "people", label: "People", icon: Users, key: "u" },
  { path: "notifications", label: "Notifications", icon: Bell, key: "n", least: "member" },
  { path: "activity", label: "Activity", icon: Activity, key: "a" },
  { path: "settings", label: "Settings", icon: Settings, key: "s" },
] as const;

export function usePlaces() {
  const may = useMay();
  return PLACES.filter((place) => !("least" in place) || may(place.least));
}

export type TaskDefaults = { parentId?: string; assigneeAgentId?: string; projectId?: string; goalId?: string };

/** What can be opened over any page. */
export type Overlay =
  { kind: "palette" } | { kind: "new-task"; defaults?: TaskDefaults } | { kind: "new-agent"; reportsTo?: string };

export const OpenContext = createContext<(overlay: Overlay) => void>(() => {});

export function useOpen() {
  return use(OpenContext);
}
