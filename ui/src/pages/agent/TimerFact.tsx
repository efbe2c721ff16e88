import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Agent } from "@/api/types";
import { Fact } from "@/design/Page";
import { At } from "@/design/Time";
import { counted } from "@/lib/format";
import { about } from "./agentApi";
import type { RuntimeConfig } from "./WakingFields";

const UNITS = Object.entries({ day: 86400, hour: 3600, minute: 60, second: 1 });

function interval(seconds: number) {
  const [unit, size] = UNITS.find(([, each]) => seconds % each === 0)!;
  return seconds === size ? unit : counted(seconds / size, unit);
}

/** When an agent's timer is due, or why its ticks are skipped. */
export function TimerFact({ agent }: { agent: Agent }) {
  const { enabled, intervalSec } = (agent.runtimeConfig as RuntimeConfig).heartbeat;
  const seconds = enabled && agent.status !== "terminated" && intervalSec;
  const timer = useLiveQuery(["timer", agent.id], () => ok(api.GET("/api/agents/{agentId}/timer", about(agent.id))), {
    on: ["agent", "run", "issue", "budget", "cost", "company"],
    enabled: Boolean(seconds),
  }).data;
  if (!seconds) return null;
  return (
    <Fact label="Timer">
      Every {interval(seconds)}
      {timer && (
        <span className="basis-full text-xs text-muted">
          {timer.state === "waiting" ? (
            <>
              Next tick: <At time={timer.dueAt!} />
            </>
          ) : (
            timer.message
          )}
        </span>
      )}
    </Fact>
  );
}
