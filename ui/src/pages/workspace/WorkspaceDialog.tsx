import { useState } from "react";
import { useMay } from "@/api/rights";
import type { Project } from "@/api/types";
import { Dialog } from "@/design/Dialog";
import { ViewSwitch } from "@/design/Page";
import { WorkspaceForm } from "./WorkspaceForm";
import { Worktrees } from "./Worktrees";

const VIEWS = [
  { value: "settings", label: "Settings" },
  { value: "worktrees", label: "Worktrees" },
];

export function WorkspaceDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const mayEdit = useMay()("instance_owner");
  const [view, setView] = useState("settings");
  return (
    <Dialog title={`Workspace of ${project.name}`} onClose={onClose}>
      {project.primaryWorkspace?.kind === "repository" && (
        <div className="-mt-1 mb-4">
          <ViewSwitch label="Workspace" choices={VIEWS} value={view} onChange={setView} />
        </div>
      )}
      {/* Hidden rather than removed, to keep what was typed. */}
      <fieldset hidden={view !== "settings"} disabled={!mayEdit} className="min-w-0">
        {!mayEdit && <p className="mb-3 text-muted">Only an owner of the server can change this.</p>}
        <WorkspaceForm project={project} onDone={onClose} />
      </fieldset>
      {view === "worktrees" && <Worktrees projectId={project.id} />}
    </Dialog>
  );
}
