import { useNavigate } from "@tanstack/react-router";
import { Ellipsis, Pause, Play, SquarePen, UserPlus, UserX, Zap } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { useOpen } from "@/app/commands";
import { Button, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Menu, MenuDivider, MenuItem } from "@/design/Menu";
import { useWake } from "@/domain/RunFailure";
import { usePaths } from "@/lib/paths";
import { about, isExternal } from "./agentApi";

export function AgentActions({ agent }: { agent: Schemas["AgentDetail"] }) {
  const open = useOpen();
  const paths = usePaths();
  const navigate = useNavigate();
  const [asking, setAsking] = useState(false);
  const wake = useWake((run) => void navigate({ to: paths.run(run.id) }));
  const change = useAction(
    (verb: "pause" | "resume" | "terminate") => ok(api.POST(`/api/agents/{agentId}/${verb}`, about(agent.id))),
    { onDone: () => setAsking(false) },
  );
  const paused = agent.status === "paused";
  const heir = agent.chainOfCommand[0]?.name ?? "the board";

  return (
    <Only least="member">
      {!paused && !isExternal(agent) && (
        <Button icon={Zap} busy={wake.isPending} onClick={() => wake.mutate({ agentId: agent.id })}>
          <span className="max-sm:sr-only">Wake</span>
        </Button>
      )}
      <Only least="admin">
        {agent.pauseReason === "manual" ? (
          <Button icon={Play} busy={change.isPending} onClick={() => change.mutate("resume")}>
            Resume
          </Button>
        ) : (
          <Button icon={Pause} busy={change.isPending} onClick={() => change.mutate("pause")}>
            <span className="max-sm:sr-only">Pause</span>
          </Button>
        )}
      </Only>
      <Button
        look="primary"
        icon={SquarePen}
        onClick={() => open({ kind: "new-task", defaults: { assigneeAgentId: agent.id } })}
      >
        <span className="max-sm:sr-only">Assign a task</span>
      </Button>
      <Only least="admin">
        <Menu trigger={<IconButton label="More actions" icon={Ellipsis} />}>
          <MenuItem icon={UserPlus} onSelect={() => open({ kind: "new-agent", reportsTo: agent.id })}>
            Hire a report
          </MenuItem>
          <MenuDivider />
          <MenuItem icon={UserX} onSelect={() => setAsking(true)}>
            Terminate…
          </MenuItem>
        </Menu>
      </Only>
      {asking && (
        <Confirm
          title={`Terminate ${agent.name}?`}
          action="Terminate"
          busy={change.isPending}
          onConfirm={() => change.mutate("terminate")}
          onClose={() => setAsking(false)}
        >
          This cannot be undone. Its runs stop, its keys stop working, and its reports and open tasks pass to {heir}.
        </Confirm>
      )}
    </Only>
  );
}
