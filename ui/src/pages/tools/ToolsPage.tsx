import { Link, useNavigate } from "@tanstack/react-router";
import { Plus, Wrench } from "lucide-react";
import { useState } from "react";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { Calls } from "./Calls";
import { useServers } from "./queries";
import { ServerDialog } from "./ServerDialog";
import { ServerState, whereItIs } from "./ServerMarks";

export default function ToolsPage() {
  const servers = useServers();
  const paths = usePaths();
  const navigate = useNavigate();
  const [adding, setAdding] = useState(false);
  const add = (
    <Only least="admin">
      <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
        New server
      </Button>
    </Only>
  );
  return (
    <Page title="Tools" actions={add}>
      <Section title="Servers">
        <div className="card">
          <Loaded query={servers}>
            {(all) =>
              all.length ? (
                <ul className="divide-y">
                  {all.map((server) => (
                    <li key={server.id}>
                      <Link to={paths.toolServer(server.id)} className="row py-2 hover:bg-hover">
                        <span className="min-w-0 flex-1">
                          <span className="block truncate font-medium">{server.name}</span>
                          <span className="block truncate text-xs text-muted">{whereItIs(server)}</span>
                        </span>
                        <ServerState server={server} />
                        <span className="shrink-0 text-xs text-muted">{counted(server.toolCount, "tool")}</span>
                      </Link>
                    </li>
                  ))}
                </ul>
              ) : (
                <Empty icon={Wrench} title="There are no tool servers yet">
                  Add an MCP server, then grant its tools. Agents call them through Headcount, and never see its
                  credentials.
                </Empty>
              )
            }
          </Loaded>
        </div>
      </Section>
      <Calls filter={{}} />
      {adding && (
        <ServerDialog
          onCreated={({ id }) => void navigate({ to: paths.toolServer(id) })}
          onClose={() => setAdding(false)}
        />
      )}
    </Page>
  );
}
