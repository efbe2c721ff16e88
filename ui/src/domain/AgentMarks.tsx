import { Link } from "@tanstack/react-router";
import type { Agent } from "@/api/types";
import { Avatar, Badge, type Tone } from "@/design/Marks";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";

const TONES: Record<Agent["status"], Tone> = {
  idle: "muted",
  running: "accent",
  error: "bad",
  paused: "warn",
  pending_approval: "warn",
  terminated: "muted",
};

export function AgentState({ agent }: { agent: Pick<Agent, "status" | "pauseReason" | "escalationId"> }) {
  if (agent.escalationId && ["idle", "error"].includes(agent.status)) return <Badge tone="bad">Held</Badge>;
  const special = agent.pauseReason === "budget" ? "Out of budget" : agent.status === "error" && "Last run failed";
  return (
    <Badge tone={TONES[agent.status]} pulse={agent.status === "running"}>
      {special || words(agent.status)}
    </Badge>
  );
}

export function AgentLink({ id, name }: { id: string; name: string }) {
  return (
    <Link to={usePaths().agent(id)} className="link inline-flex min-w-0 items-center gap-1.5">
      <Avatar name={name} />
      <span className="truncate">{name}</span>
    </Link>
  );
}
