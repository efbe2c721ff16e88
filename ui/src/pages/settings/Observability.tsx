import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Section } from "@/design/Page";

function Row({ name, option, state, failing }: { name: string; option: string; state?: string; failing?: boolean }) {
  return (
    <div className="flex flex-wrap justify-between gap-x-4 px-4 py-3">
      <dt className="font-medium">{name}</dt>
      <dd className={`min-w-0 wrap-anywhere ${failing ? "font-semibold text-warn" : state ? "" : "text-muted"}`}>
        {state ?? (
          <>
            Off. Start the server with <code>{option}</code>
          </>
        )}
      </dd>
    </div>
  );
}

export function Observability() {
  const on = useLiveQuery(["observability"], () => ok(api.GET("/api/instance/observability")), { on: [] }).data;
  if (!on) return null;
  const traces = on.tracesFailing ? `${on.tracesTo} is not taking spans` : `Sent to ${on.tracesTo}`;
  return (
    <Section title="Telemetry">
      <dl className="card divide-y">
        <Row name="Traces" option="--otel" state={on.tracesTo ? traces : undefined} failing={on.tracesFailing} />
        <Row name="Metrics" option="--metrics" state={on.metrics ? "Served at /metrics" : undefined} />
        <Row name="Sentry" option="--sentry" state={on.sentryTo ? `Errors are sent to ${on.sentryTo}` : undefined} />
        <Row
          name="JSON logs"
          option="--log-format json"
          state={on.logFormat === "json" ? `On standard error, from level ${on.logLevel}` : undefined}
        />
      </dl>
    </Section>
  );
}
