import { Badge, type Tone } from "@/design/Marks";
import type { Plugin } from "./queries";

const STATUSES: Record<Plugin["status"], [Tone, string]> = {
  running: ["good", "Running"],
  starting: ["accent", "Starting"],
  restarting: ["warn", "Restarting"],
  failing: ["bad", "Keeps failing"],
  needs_settings: ["warn", "Needs settings"],
  paused: ["muted", "Paused with the company"],
  stopped: ["muted", "Stopped"],
};

export function PluginStatus({ plugin }: { plugin: Plugin }) {
  const [tone, label] = STATUSES[plugin.status];
  return <Badge tone={tone}>{label}</Badge>;
}
