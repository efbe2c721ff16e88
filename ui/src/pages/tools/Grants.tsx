import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { employed, useAgents } from "@/api/queries";
import { Only, useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Select } from "@/design/Form";
import { Badge } from "@/design/Marks";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { useUrlState } from "@/lib/url";
import { about, ACCESS, useGrants, useTools, type Access, type Grant, type Tool } from "./queries";

const CHOICES = Object.entries(ACCESS).map(([value, label]) => ({ value, label }));

/** A server's tools, each with what is granted to everyone, or to the chosen agent. */
export function Grants({ serverId }: { serverId: string }) {
  const [url, setUrl] = useUrlState<"agent">();
  const agents = employed(useAgents().data).map(({ id, name }) => ({ value: id, label: name }));
  const tools = useTools(serverId);
  const grants = useGrants(serverId);
  const whom = (
    <Select
      aria-label="Grants for"
      className="w-44"
      none="Every agent"
      choices={agents}
      value={url.agent ?? ""}
      onChange={({ target }) => setUrl({ agent: target.value })}
    />
  );
  return (
    <Section title="Tools and grants" aside={whom}>
      <p className="mb-2 text-muted">
        What is not granted is denied. The most specific grant wins, and of one for an agent and one for a tool, the
        stricter.
      </p>
      <Loaded query={grants}>
        {(all) => (
          <Loaded query={tools}>
            {(offered) => (
              <ul className="card divide-y">
                {[undefined, ...offered].map((tool) => (
                  <Row
                    key={`${url.agent} ${tool?.name}`}
                    serverId={serverId}
                    agentId={url.agent ?? null}
                    tool={tool}
                    grants={all.filter((grant) => grant.tool === (tool?.nameOnServer ?? null))}
                  />
                ))}
              </ul>
            )}
          </Loaded>
        )}
      </Loaded>
    </Section>
  );
}

/** Without a tool, it is the row of the whole server. `grants` are this row's, for any agent. */
type RowProps = { serverId: string; agentId: string | null; tool?: Tool; grants: Grant[] };

function Row({ serverId, agentId, tool, grants }: RowProps) {
  const mayEdit = useMay()("admin");
  const name = tool?.nameOnServer ?? "The whole server";
  const own = grants.find((grant) => grant.agentId === agentId);
  const others = grants.filter((grant) => grant !== own && (!agentId || !grant.agentId));
  const set = useAction(async (access: Access | "") => {
    if (access) {
      const body = { access, agentId, tool: tool?.nameOnServer ?? null };
      await ok(api.PUT("/api/tool-servers/{toolServerId}/grants", { ...about(serverId), body }));
    } else if (own) {
      const path = { toolServerId: serverId, grantId: own.id };
      await ok(api.DELETE("/api/tool-servers/{toolServerId}/grants/{grantId}", { params: { path } }));
    }
  });
  const accept = useAction(() =>
    ok(api.POST("/api/tool-servers/{toolServerId}/accept-tools", { ...about(serverId), body: { tools: [name] } })),
  );
  return (
    <li className="flex flex-wrap items-center justify-end gap-x-3 gap-y-1.5 px-3 py-2">
      <div className="min-w-0 flex-1 basis-36">
        <p className={`font-medium wrap-anywhere ${tool ? "font-mono" : ""}`}>{name}</p>
        {tool?.description && (
          <p title={tool.description} className="line-clamp-2 text-xs wrap-anywhere text-muted">
            {tool.description}
          </p>
        )}
        {others.length > 0 && (
          <p className="text-xs wrap-anywhere">
            {others.map((grant) => `${grant.agentName ?? "Every agent"}: ${ACCESS[grant.access]}`).join(" · ")}
          </p>
        )}
        {tool?.isNew && <Badge tone="warn">New since it was granted</Badge>}
      </div>
      {tool?.isNew && (
        <Only least="admin">
          <Button aria-label={`Accept ${name}`} busy={accept.isPending} onClick={() => accept.mutate()}>
            Accept
          </Button>
        </Only>
      )}
      <Select
        aria-label={`Access to ${tool ? name : "the whole server"}`}
        className="w-40"
        none="Not set"
        choices={CHOICES}
        disabled={!mayEdit}
        value={set.isPending ? set.variables : (own?.access ?? "")}
        onChange={({ target }) => set.mutate(target.value as Access | "")}
      />
    </li>
  );
}
