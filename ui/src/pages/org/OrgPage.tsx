import { Network, UserPlus } from "lucide-react";
import { useMemo } from "react";
import { useAgents, useLiveRuns } from "@/api/queries";
import { Only } from "@/api/rights";
import { useOpen } from "@/app/commands";
import { Button } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { OrgChart } from "./OrgChart";

export default function OrgPage() {
  const query = useAgents();
  const runs = useLiveRuns().data ?? [];
  const open = useOpen();
  const agents = useMemo(() => query.data?.filter((agent) => agent.status !== "terminated") ?? [], [query.data]);
  const running = agents.filter((agent) => agent.status === "running").length;
  const actions = (
    <>
      {agents.length > 0 && (
        <span className="text-xs text-muted">
          {counted(agents.length, "agent")}
          {running > 0 && ` · ${running} running`}
        </span>
      )}
      <Only least="admin">
        <Button look="primary" icon={UserPlus} onClick={() => open({ kind: "new-agent" })}>
          Hire
        </Button>
      </Only>
    </>
  );
  return (
    <Page title="Org chart" actions={actions} fill>
      <Loaded query={query}>
        {() =>
          agents.length ? (
            <OrgChart agents={agents} runs={runs} />
          ) : (
            <Empty icon={Network} title="Nobody works here yet">
              Hire an agent, then give it a task.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
