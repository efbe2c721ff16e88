import { Folder, Plus } from "lucide-react";
import { useState } from "react";
import { useAgentLookup, useProjects } from "@/api/queries";
import type { Project } from "@/api/types";
import { useOpen } from "@/app/commands";
import { Button, IconButton } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { PlanRow, useProgress } from "@/domain/Progress";
import { calendarDay } from "@/lib/format";
import { words } from "@/lib/words";
import { ProjectDialog } from "./ProjectDialog";

export default function ProjectsPage() {
  const projects = useProjects();
  const agentOf = useAgentLookup();
  const progress = useProgress().data;
  const open = useOpen();
  const [editing, setEditing] = useState<{ project?: Project }>();
  const create = (
    <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
      New project
    </Button>
  );
  const row = (project: Project) => (
    <PlanRow
      key={project.id}
      icon={Folder}
      title={project.name}
      reached={project.status === "completed"}
      facts={[
        words(project.status),
        agentOf(project.leadAgentId)?.name,
        project.targetDate && `Due ${calendarDay(project.targetDate, { dateStyle: "medium" })}`,
        project.goals[0]?.title,
      ]}
      tally={progress?.get(project.id)}
      filter={{ projectId: project.id }}
      onEdit={() => setEditing({ project })}
    >
      <IconButton
        label={`Add a task to ${project.name}`}
        icon={Plus}
        onClick={() => open({ kind: "new-task", defaults: { projectId: project.id } })}
      />
    </PlanRow>
  );
  return (
    <Page title="Projects" actions={create}>
      <div className="card">
        <Loaded query={projects}>
          {(all) =>
            all.length ? (
              <ul className="divide-y">{all.map(row)}</ul>
            ) : (
              <Empty icon={Folder} title="There are no projects yet">
                A project groups tasks under a goal, and adds up what they cost.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {editing && <ProjectDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
