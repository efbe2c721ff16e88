import { Link } from "@tanstack/react-router";
import { allPages, api, ok } from "@/api/client";
import { useCompanies, useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Loaded } from "@/design/States";
import { pathsOf } from "@/lib/paths";
import { words } from "@/lib/words";
import { about, type Secret } from "./queries";

/** The variables that are bound to a secret, each with a way to where it is set. */
export function Usage({ secret }: { secret: Secret }) {
  const companies = useCompanies().data;
  const usage = useLiveQuery(
    ["secret-usage", secret.id, secret.bindingCount],
    () =>
      allPages(async (query) => {
        const params = { ...about(secret).params, query };
        return (await ok(api.GET("/api/secrets/{secretId}/usage", { params }))).bindings;
      }),
    { on: ["agent", "project", "model", "plugin"] },
  );

  function row(binding: Schemas["Binding"]) {
    const company = companies?.find(({ id }) => id === binding.companyId);
    const paths = company && pathsOf(company);
    const pages = {
      agent: paths?.agent(binding.targetId),
      project: paths?.projects,
      model_account: paths?.models,
      plugin: paths?.plugin(binding.targetId),
      tool_server: paths?.toolServer(binding.targetId),
      routine: paths?.routine(binding.targetId),
      notification_channel: paths?.notifications,
    };
    return (
      <li key={`${binding.targetId} ${binding.variable}`} className="flex flex-wrap items-baseline gap-x-2 py-1.5">
        <code className="wrap-anywhere text-ink">{binding.variable}</code>
        <span className="min-w-0 flex-1 wrap-anywhere text-muted">
          of the {words(binding.targetType).toLowerCase()}{" "}
          <Link to={pages[binding.targetType] ?? "/"} className="link">
            {binding.target.label}
          </Link>
          {!secret.companyId && ` at ${binding.companyName}`}
        </span>
        <span className="text-xs text-muted">
          {binding.versionSelector === "latest" ? "Latest version" : `Version ${binding.versionSelector}`}
        </span>
      </li>
    );
  }

  return (
    <Loaded query={usage}>
      {(bindings) =>
        bindings.length ? (
          <ul aria-label="Bindings" className="divide-y">
            {bindings.map(row)}
          </ul>
        ) : (
          <p className="text-muted">
            Nothing yet. Choose it for a variable of an agent or a project, or as a model account's key.
          </p>
        )
      }
    </Loaded>
  );
}
