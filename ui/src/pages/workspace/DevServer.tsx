import { ExternalLink, Play, RotateCw, Square } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Badge, type Tone } from "@/design/Marks";
import { Section } from "@/design/Page";
import { words } from "@/lib/words";
import { paramsOf, type Place, type Service } from "./branch";
import { previewOf } from "./preview";

const ServiceLog = lazy(() => import("./ServiceLog"));

const TONES: Record<Service["status"], Tone> = {
  starting: "accent",
  running: "good",
  stopping: "muted",
  stopped: "muted",
  failed: "bad",
};

export function DevServer({ place, service }: { place: Place; service: Service }) {
  const [reading, setReading] = useState(false);
  const control = useAction((action: "start" | "stop" | "restart") => {
    const params = { path: { ...paramsOf(place).path, action } };
    return ok(
      api.POST("/api/execution-workspaces/{executionWorkspaceId}/runtime-services/{action}", { params, body: {} }),
    );
  });
  const { status } = service;
  const isUp = status === "starting" || status === "running";
  const preview = service.url && previewOf(service.url, location.hostname);
  const state = (
    <span role="status" className="flex">
      <Badge tone={TONES[status]} pulse={status === "starting" || status === "stopping"}>
        {words(status)}
      </Badge>
    </span>
  );
  return (
    <Section title="Dev server" aside={state}>
      <div className="space-y-2">
        {preview && (
          <p>
            <a
              href={preview.href}
              target="_blank"
              rel="noopener noreferrer"
              className="link inline-flex items-center gap-1.5 py-0.5 text-accent!"
            >
              <ExternalLink size={14} />
              Preview at {preview.host}
            </a>
            {preview.elsewhere && (
              <span className="block text-xs text-muted">This link works only on the server's machine.</span>
            )}
          </p>
        )}
        {service.error && <p className="wrap-anywhere text-bad">{service.error}</p>}
        <div className="flex flex-wrap gap-2">
          <Only least="member">
            <Button icon={isUp ? Square : Play} onClick={() => control.mutate(isUp ? "stop" : "start")}>
              {isUp ? "Stop" : "Start"}
            </Button>
            {isUp && (
              <Button icon={RotateCw} onClick={() => control.mutate("restart")}>
                Restart
              </Button>
            )}
          </Only>
          <Button onClick={() => setReading(true)}>Log</Button>
        </div>
      </div>
      <Suspense>{reading && <ServiceLog place={place} service={service} onClose={() => setReading(false)} />}</Suspense>
    </Section>
  );
}
