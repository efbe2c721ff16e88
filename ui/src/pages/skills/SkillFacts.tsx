import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { useAction } from "@/api/actions";
import { useAgents } from "@/api/queries";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { Fact, Facts } from "@/design/Page";
import { Picker } from "@/design/Picker";
import { usePaths } from "@/lib/paths";
import { syncSkills, type SkillDetail } from "./skillsApi";

const UNPLACED: Record<string, string> = {
  built_in: "Comes with Headcount, and cannot be changed",
  app: "Written here",
  upload: "An uploaded folder",
};

export function SkillFacts({ skill }: { skill: SkillDetail }) {
  const place = [skill.sourceLocator, skill.sourcePath, skill.sourceRef, skill.sourceCommit?.slice(0, 8)];
  return (
    <Facts>
      <Fact label="Source">
        {UNPLACED[skill.sourceType] ?? place.filter(Boolean).join(" · ")}
        {skill.edited && <Badge tone="warn">Edited here</Badge>}
      </Fact>
      <Fact label="Agents">{skill.editable ? <Users skill={skill} /> : "Every coding agent"}</Fact>
    </Facts>
  );
}

function Users({ skill }: { skill: SkillDetail }) {
  const paths = usePaths();
  const agents = useAgents().data?.filter((agent) => agent.status !== "terminated") ?? [];
  const users = skill.usedByAgents.map((agent) => agent.id);
  const toggle = useAction((id: string) => syncSkills(id, users.includes(id) ? "remove" : "add", skill.id));
  return (
    <>
      {skill.usedByAgents.map((agent) => (
        <Link key={agent.id} to={paths.agent(agent.id)} search={{ view: "skills" }} className="link mr-1.5">
          {agent.name}
        </Link>
      ))}
      <Only least="admin">
        <Picker
          label="Choose agents"
          multiple
          trigger={
            <Button look="quiet" icon={Plus} className="first:-ml-2.5">
              Choose agents
            </Button>
          }
          choices={agents.map((agent) => ({ value: agent.id, label: agent.name }))}
          chosen={users}
          onPick={toggle.mutate}
        />
      </Only>
    </>
  );
}
