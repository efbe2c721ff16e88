import { Link } from "@tanstack/react-router";
import { Moon } from "lucide-react";
import { useState } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Fact, Facts, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { AgentLink } from "@/domain/AgentMarks";
import { RunFailure } from "@/domain/RunFailure";
import { RunRow } from "@/domain/RunMarks";
import { usePaths } from "@/lib/paths";
import { hasFailed, words } from "@/lib/words";
import { isExternal } from "./agentApi";
import { Connect } from "./Connect";
import { MonthSpend } from "./MonthSpend";
import { Signing } from "./Signing";
import { TimerFact } from "./TimerFact";

const RUNS_AT_A_TIME = 50;

export function OverviewView({ agent }: { agent: Schemas["AgentDetail"] }) {
  const paths = usePaths();
  const [limit, setLimit] = useState(RUNS_AT_A_TIME);
  const query = { agentId: agent.id, limit };
  const runs = useLiveQuery(
    ["agent-runs", query],
    (path) => ok(api.GET("/api/companies/{companyId}/heartbeat-runs", { params: { path, query } })),
    { on: ["run", "cost"], keepPrevious: true },
  );
  const failure = agent.status === "error" && runs.data?.find(hasFailed);
  const manager = agent.chainOfCommand[0];
  const { model, cwd, command } = agent.adapterConfig as Record<string, string | undefined>;
  return (
    <>
      {failure && <RunFailure runId={failure.id} onlyEvidence={Boolean(agent.escalationId)} />}
      <div className="grid items-start gap-6 md:grid-cols-2">
        <Facts>
          <Fact label="Role">{agent.title || words(agent.role)}</Fact>
          <Fact label="Reports to">{manager ? <AgentLink id={manager.id} name={manager.name} /> : "The board"}</Fact>
          <Fact label="Runtime">
            {words(agent.adapterType)} <span className="text-muted">{model ?? command?.split("/").at(-1)}</span>
          </Fact>
          {!isExternal(agent) && <TimerFact agent={agent} />}
          {(isExternal(agent) || agent.lastContactAt) && (
            <Fact label="Last contact">{agent.lastContactAt ? <Ago time={agent.lastContactAt} /> : "Never"}</Fact>
          )}
          {cwd && <Fact label="Folder">{cwd}</Fact>}
          {agent.capabilities && (
            <Fact label="What it does">
              <span className="line-clamp-4">{agent.capabilities}</span>
            </Fact>
          )}
        </Facts>
        <MonthSpend agent={agent}>
          <Link to={paths.agent(agent.id)} search={{ view: "spend" }} className="text-accent underline">
            {agent.spendBound === "ceiling" ? "Its budgets" : "Its budgets, and how to get a ceiling"}
          </Link>
        </MonthSpend>
      </div>
      {isExternal(agent) && <Connect agent={agent} />}
      {agent.adapterType === "http" && <Signing agent={agent} />}
      <Section title="Runs">
        <Loaded query={runs}>
          {(all) =>
            all.length ? (
              <div className="card divide-y overflow-hidden">
                {all.map((run) => (
                  <RunRow key={run.id} run={run} />
                ))}
              </div>
            ) : (
              <Empty icon={Moon} title="No runs yet">
                {isExternal(agent)
                  ? "A run opens when it checks a task out."
                  : "An agent runs when it is given a task, mentioned or woken."}
              </Empty>
            )
          }
        </Loaded>
        {runs.data?.length === limit && limit < PAGE_LIMIT && (
          <Button className="mt-3" onClick={() => setLimit(limit + RUNS_AT_A_TIME)}>
            Show older runs
          </Button>
        )}
      </Section>
    </>
  );
}
