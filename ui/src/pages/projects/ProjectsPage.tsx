import { Folder, FolderGit2, Pause, Plus } from "lucide-react";
import { useState } from "react";
import { useAgentLookup, useProjects } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Project } from "@/api/types";
import { useOpen } from "@/app/commands";
import { Button, IconButton } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { PauseMenu, ResumeButton } from "@/domain/Brakes";
import { PlanRow, useProgress } from "@/domain/Progress";
import { calendarDay } from "@/lib/format";
import { useUrlState } from "@/lib/url";
import { words } from "@/lib/words";
import { usePlanBudgets } from "../budgets/usePlanBudgets";
import { GatesButton } from "../reviews/GatesButton";
import { summaryOf } from "../workspace/source";
import { WorkspaceDialog } from "../workspace/WorkspaceDialog";
import { ProjectDialog } from "./ProjectDialog";

export default function ProjectsPage() {
  const projects = useProjects();
  const agentOf = useAgentLookup();
  const progress = useProgress().data;
  const open = useOpen();
  const budgets = usePlanBudgets("project");
  const [editing, setEditing] = useState<{ project?: Project }>();
  // `workspace` is the id of a project, or of its workspace, which is all that a run knows.
  const [url, setUrl] = useUrlState<"workspace" | "edit">();
  const linked = projects.data?.find(({ id }) => id === url.edit);
  const housing =
    url.workspace && projects.data?.find((each) => [each.id, each.primaryWorkspace?.id].includes(url.workspace));
  const create = (
    <Only least="member">
      <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
        New project
      </Button>
    </Only>
  );
  const row = (project: Project) => (
    <PlanRow
      key={project.id}
      icon={Folder}
      title={project.name}
      reached={project.status === "completed"}
      facts={[
        project.pausedAt && "Paused",
        words(project.status),
        agentOf(project.leadAgentId)?.name,
        project.targetDate && `Due ${calendarDay(project.targetDate, { dateStyle: "medium" })}`,
        project.goals[0]?.title,
      ]}
      tally={progress?.get(project.id)}
      filter={{ projectId: project.id }}
      onEdit={() => setEditing({ project })}
      below={
        <>
          <Button
            look="quiet"
            icon={FolderGit2}
            className="max-w-full text-xs font-normal *:shrink-0"
            onClick={() => setUrl({ workspace: project.id })}
          >
            <span className="sr-only">Workspace of {project.name}: </span>
            <span className="shrink! truncate">
              {project.primaryWorkspace ? summaryOf(project.primaryWorkspace) : "Add a folder or a repository"}
            </span>
          </Button>
          <GatesButton of={project} none="No checks or stages" className="text-xs font-normal" />
          {budgets.chips(project.id)}
        </>
      }
    >
      {budgets.addButton(project.id, project.name)}
      {project.pausedAt ? (
        <ResumeButton scope={{ projectId: project.id }} name={project.name} />
      ) : (
        <PauseMenu
          scope={{ projectId: project.id }}
          trigger={<IconButton label={`Pause ${project.name}`} icon={Pause} />}
        />
      )}
      <Only least="member">
        <IconButton
          label={`Add a task to ${project.name}`}
          icon={Plus}
          onClick={() => open({ kind: "new-task", defaults: { projectId: project.id } })}
        />
      </Only>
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
                A project groups tasks under a goal, says where their code is, and adds up what they cost.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {editing && <ProjectDialog {...editing} onClose={() => setEditing(undefined)} />}
      {linked && <ProjectDialog project={linked} onClose={() => setUrl({ edit: "" })} />}
      {housing && <WorkspaceDialog project={housing} onClose={() => setUrl({ workspace: "" })} />}
      {budgets.dialog}
    </Page>
  );
}
