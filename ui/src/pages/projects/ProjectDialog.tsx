import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { choosable, useAgents, useGoals } from "@/api/queries";
import type { Project } from "@/api/types";
import { Field, Select, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { editsTo } from "@/lib/edits";
import { choicesOf } from "@/lib/words";
import { VariablesInput, type Variables } from "@/pages/secrets/VariablesInput";

const STATUSES: Project["status"][] = ["backlog", "planned", "in_progress", "completed", "cancelled"];

export function ProjectDialog({ project, onClose }: { project?: Project; onClose: () => void }) {
  const companyId = useCompany().id;
  const goals = useGoals().data;
  const agents = useAgents().data;
  const [env, setEnv] = useState<Variables>(project?.env ?? {});
  const params = { path: { projectId: project?.id ?? "" } };
  // The selects take their first value only once, so they wait for their choices.
  if (!goals || !agents) return null;

  function save(values: Values, idempotencyKey: string) {
    const body = {
      name: values.text("name"),
      description: values.optional("description"),
      status: values.text("status") as Project["status"],
      // The form shows the first goal, which tasks take. Any others, set through the API, are kept.
      goalIds: [values.text("goalId"), ...(project?.goalIds.slice(1) ?? [])].filter(Boolean),
      leadAgentId: values.optional("leadAgentId"),
      targetDate: values.optional("targetDate"),
      env,
    };
    if (project) return ok(api.PATCH("/api/projects/{projectId}", { params, body: editsTo(project, body) }));
    return ok(
      api.POST("/api/companies/{companyId}/projects", {
        params: { path: { companyId } },
        body: { ...body, idempotencyKey },
      }),
    );
  }

  const remove = project && (() => ok(api.DELETE("/api/projects/{projectId}", { params })));
  const leads = choosable(agents, project?.leadAgentId).map(({ id, name }) => ({ value: id, label: name }));
  return (
    <EditDialog noun="project" save={save} remove={remove} onClose={onClose}>
      <Field label="Name">
        <input name="name" className="control" required maxLength={200} defaultValue={project?.name} />
      </Field>
      <Field label="Description">
        <textarea
          name="description"
          className="control"
          rows={3}
          maxLength={100_000}
          defaultValue={project?.description ?? ""}
        />
      </Field>
      <div className="grid grid-cols-2 gap-4">
        <Field label="Goal">
          <Select
            name="goalId"
            none="The company's"
            choices={goals.map(({ id, title }) => ({ value: id, label: title }))}
            defaultValue={project?.goalId ?? ""}
          />
        </Field>
        <Field label="Lead">
          <Select name="leadAgentId" none="Nobody" choices={leads} defaultValue={project?.leadAgentId ?? ""} />
        </Field>
        <Field label="Status">
          <Select name="status" choices={choicesOf(STATUSES)} defaultValue={project?.status ?? "in_progress"} />
        </Field>
        <Field label="Target date">
          <input
            name="targetDate"
            type="date"
            max="9999-12-31"
            className="control"
            defaultValue={project?.targetDate ?? ""}
          />
        </Field>
      </div>
      <VariablesInput
        label="Environment variables"
        hint="Every agent that works on one of its tasks gets them."
        value={env}
        onChange={setEnv}
      />
    </EditDialog>
  );
}
