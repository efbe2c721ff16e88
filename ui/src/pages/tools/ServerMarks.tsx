import { Badge } from "@/design/Marks";
import { counted } from "@/lib/format";
import type { Server } from "./queries";

export const whereItIs = ({ url, command, args }: Server) =>
  url ?? (command ? [command, ...args].join(" ") : "From a plugin");

export function ServerState({ server }: { server: Server }) {
  if (!server.enabled) return <Badge tone="muted">Disabled</Badge>;
  if (server.refreshError) return <Badge tone="bad">Has a problem</Badge>;
  return server.newToolCount > 0 && <Badge tone="warn">{counted(server.newToolCount, "new tool")}</Badge>;
}
