import { createRootRoute, createRoute, createRouter, lazyRouteComponent } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { Failed, Loading } from "@/design/States";
import { IMPORT_PATH, WIZARD_PATH } from "@/lib/paths";
import { CompanyFrame } from "./CompanyFrame";
import { Entrance, NotFound, SignedIn } from "./Entrance";

type Loader = () => Promise<{ default: () => ReactNode }>;

// Each page is its own file of JavaScript, fetched when a link to it is pointed at.
const PAGES: Record<string, Loader> = {
  "/": () => import("@/pages/home/HomePage"),
  inbox: () => import("@/pages/inbox/InboxPage"),
  tasks: () => import("@/pages/tasks/TasksPage"),
  "tasks/$id": () => import("@/pages/task/TaskPage"),
  org: () => import("@/pages/org/OrgPage"),
  "agents/$id": () => import("@/pages/agent/AgentPage"),
  "runs/$id": () => import("@/pages/run/RunPage"),
  approvals: () => import("@/pages/approvals/ApprovalsPage"),
  "approvals/$id": () => import("@/pages/approvals/ApprovalPage"),
  goals: () => import("@/pages/goals/GoalsPage"),
  projects: () => import("@/pages/projects/ProjectsPage"),
  routines: () => import("@/pages/routines/RoutinesPage"),
  "routines/$id": () => import("@/pages/routines/RoutinePage"),
  notifications: () => import("@/pages/notifications/NotificationsPage"),
  skills: () => import("@/pages/skills/SkillsPage"),
  "skills/$id": () => import("@/pages/skills/SkillPage"),
  plugins: () => import("@/pages/plugins/PluginsPage"),
  "plugins/$id": () => import("@/pages/plugins/PluginPage"),
  tools: () => import("@/pages/tools/ToolsPage"),
  "tools/$id": () => import("@/pages/tools/ServerPage"),
  secrets: () => import("@/pages/secrets/SecretsPage"),
  search: () => import("@/pages/search/SearchPage"),
  costs: () => import("@/pages/costs/CostsPage"),
  budgets: () => import("@/pages/budgets/BudgetsPage"),
  models: () => import("@/pages/models/ModelsPage"),
  activity: () => import("@/pages/activity/ActivityPage"),
  people: () => import("@/pages/people/PeoplePage"),
  account: () => import("@/pages/account/AccountPage"),
  settings: () => import("@/pages/settings/SettingsPage"),
  "set-up": () => import("@/pages/set-up/SetUpPage"),
};

// The server makes the links to these.
const ONE_TIME_PAGES: Record<string, Loader> = {
  "join-company": () => import("@/pages/entry/JoinPage"),
  "reset-password": () => import("@/pages/entry/ResetPage"),
};

const root = createRootRoute();
const inside = createRoute({ getParentRoute: () => root, id: "inside", component: SignedIn });
const company = createRoute({ getParentRoute: () => inside, path: "$prefix", component: CompanyFrame });

const signedIn = inside.addChildren([
  createRoute({ getParentRoute: () => inside, path: "/", component: Entrance }),
  createRoute({
    getParentRoute: () => inside,
    path: WIZARD_PATH,
    component: lazyRouteComponent(() => import("@/pages/wizard/WizardPage")),
  }),
  createRoute({
    getParentRoute: () => inside,
    path: IMPORT_PATH,
    component: lazyRouteComponent(() => import("@/pages/packages/ImportPage")),
  }),
  company.addChildren(
    Object.entries(PAGES).map(([path, load]) =>
      createRoute({
        getParentRoute: () => company,
        path,
        component: lazyRouteComponent(load),
        remountDeps: ({ params }) => params,
      }),
    ),
  ),
]);

const routeTree = root.addChildren([
  signedIn,
  ...Object.entries(ONE_TIME_PAGES).map(([path, load]) =>
    createRoute({ getParentRoute: () => root, path, component: lazyRouteComponent(load) }),
  ),
]);

export const router = createRouter({
  routeTree,
  defaultPreload: "intent",
  defaultPendingComponent: Loading,
  defaultPendingMs: 200,
  defaultPendingMinMs: 0,
  defaultNotFoundComponent: NotFound,
  defaultErrorComponent: ({ error }) => <Failed error={error as Error} retry={() => location.reload()} />,
  // Plain strings: the default would read `?q=42` as a number.
  parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
  stringifySearch(values) {
    const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
    return text && `?${text}`;
  },
});
