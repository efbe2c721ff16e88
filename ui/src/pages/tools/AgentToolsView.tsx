import { Link } from "@tanstack/react-router";
import { Badge } from "@/design/Marks";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { Calls } from "./Calls";
import { ACCESS, useAgentTools, useServers } from "./queries";

/** What all the grants come to for one agent. */
export function AgentToolsView({ agent }: { agent: { id: string } }) {
  const paths = usePaths();
  const servers = useServers();
  const granted = useAgentTools(agent.id);
  return (
    <>
      <Loaded query={servers}>
        {(all) =>
          all.length ? (
            all.map(({ id, name }) => (
              <Section
                key={id}
                title={name}
                aside={
                  <Link to={paths.toolServer(id)} search={{ agent: agent.id }} className="link">
                    Its grants
                  </Link>
                }
              >
                <Loaded query={granted}>
                  {(tools) => (
                    <ul className="card divide-y">
                      {tools
                        .filter(({ serverId }) => serverId === id)
                        .map((tool) => (
                          <li key={tool.name} className="row">
                            <span className="min-w-0 flex-1 truncate font-mono">{tool.nameOnServer}</span>
                            <Badge tone={tool.access === "allow" ? "good" : "warn"}>{ACCESS[tool.access]}</Badge>
                          </li>
                        ))}
                      {!tools.some(({ serverId }) => serverId === id) && (
                        <li className="row text-muted">It has none of this server’s tools.</li>
                      )}
                    </ul>
                  )}
                </Loaded>
              </Section>
            ))
          ) : (
            <p className="text-muted">
              The company has no tool servers.{" "}
              <Link to={paths.tools} className="link">
                Go to Tools
              </Link>
            </p>
          )
        }
      </Loaded>
      <Calls filter={{ agentId: agent.id }} />
    </>
  );
}
