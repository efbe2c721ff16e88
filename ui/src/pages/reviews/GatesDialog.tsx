import { useState } from "react";
import { api, ok } from "@/api/client";
import type { Issue, Project } from "@/api/types";
import { FormDialog } from "@/design/FormDialog";
import { updateTask } from "../tasks/updateTask";
import { gatesOf, tidied } from "./gates";
import GatesFields from "./GatesFields";

export default function GatesDialog({ of, onClose }: { of: Issue | Project; onClose: () => void }) {
  const [gates, setGates] = useState(gatesOf(of));
  const task = "identifier" in of ? of : undefined;
  const inherited = task?.project && gatesOf(task.project);
  const save = () =>
    task
      ? updateTask(of.id, tidied(gates))
      : ok(api.PATCH("/api/projects/{projectId}", { params: { path: { projectId: of.id } }, body: tidied(gates) }));
  const notes = [
    !task && "These hold for every task of the project.",
    inherited?.checks.length && "Its project's checks run too.",
    inherited?.executionPolicy && "Stages set here replace its project's.",
    "Work that is already handed in keeps what it was handed in under.",
  ];
  return (
    <FormDialog
      title={`What ${"identifier" in of ? of.identifier : of.name} must pass`}
      action="Save"
      save={save}
      onClose={onClose}
    >
      <p className="text-muted">{notes.filter(Boolean).join(" ")}</p>
      <GatesFields value={gates} onChange={setGates} />
    </FormDialog>
  );
}
