import { useQueries, useQuery } from "@tanstack/react-query";
import { Badge } from "@/design/Marks";
import { testRuntime, type Adapter } from "./adapters";
import { settingsOf } from "./configSchema";

export const FOUND_KEY = "runtime-found";

/** The type of the runtime to suggest. */
export function useFirstFound(companyId: string, adapters: Adapter[]) {
  const findable = adapters.filter(canBeLookedFor);
  const found = useQueries({ queries: findable.map((adapter) => presenceOf(companyId, adapter)) });
  // The first that is there, once those before it are known not to be.
  const first = found.findIndex((query) => query.isPending || query.data?.installed);
  return found[first]?.data && findable[first]?.type;
}

export function canBeLookedFor(adapter: Adapter) {
  const needsCommand = settingsOf(adapter.configSchema).some(({ key, default: usual }) => key === "command" && !usual);
  return !needsCommand && !adapter.capabilities.remote && adapter.type !== "plugin";
}

/** Whether a runtime is on the server's machine, as it would be with no settings. */
function presenceOf(companyId: string, adapter: Adapter) {
  return {
    queryKey: [FOUND_KEY, companyId, adapter.type],
    queryFn: () => testRuntime(companyId, adapter.type, {}),
    enabled: canBeLookedFor(adapter),
  };
}

export function Presence({ companyId, adapter }: { companyId: string; adapter: Adapter }) {
  const { data: report, error } = useQuery(presenceOf(companyId, adapter));
  if (adapter.capabilities.remote) return <Badge tone="muted">Runs elsewhere</Badge>;
  if (adapter.type === "plugin") return <Badge tone="muted">One that a plugin adds</Badge>;
  if (!canBeLookedFor(adapter)) return <Badge tone="muted">Any program that you name</Badge>;
  if (!report)
    return (
      <Badge tone="muted" pulse={!error}>
        {error ? "Could not be checked" : "Looking…"}
      </Badge>
    );
  if (!report.installed) return <Badge tone="warn">Not found on this machine</Badge>;
  const found = report.version ? `Found ${report.version}` : "Found";
  if (report.signedIn === false) return <Badge tone="warn">{found}, not signed in</Badge>;
  if (report.checks?.some(({ code }) => code === "login_unknown"))
    return <Badge tone="warn">{found}, may not be signed in</Badge>;
  return <Badge tone="good">{found}</Badge>;
}
