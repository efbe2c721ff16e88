import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { choosable, useAgents, useGoals, useProjects } from "@/api/queries";
import { Only } from "@/api/rights";
import { Checkbox, Field, Select, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { editsTo } from "@/lib/edits";
import { usePaths } from "@/lib/paths";
import { choicesOf, PRIORITIES } from "@/lib/words";
import { VariablesInput, type Variables } from "@/pages/secrets/VariablesInput";
import { about, choicesIn, WHEN_MISSED, WHEN_OPEN, type Routine } from "./queries";
import { ScheduleFields } from "./ScheduleFields";
import { readVariable, VariableFields, variablesOf } from "./variables";

export default function RoutineDialog({ routine: latest, onClose }: { routine?: Routine; onClose: () => void }) {
  // As it was when the form opened, so that only what is edited here is sent.
  const [routine] = useState(latest);
  const params = { path: { companyId: useCompany().id } };
  const [navigate, paths] = [useNavigate(), usePaths()];
  const [agents, projects, goals] = [useAgents().data, useProjects().data, useGoals().data];
  const [title, setTitle] = useState(routine?.title ?? "");
  const [description, setDescription] = useState(routine?.description ?? "");
  const [env, setEnv] = useState<Variables>(routine?.env ?? {});
  const [isScheduled, setScheduled] = useState(!routine);
  // The selects take their first value only once, so they wait for their choices.
  if (!agents || !projects || !goals) return null;
  const formerText = `${routine?.title} ${routine?.description}`;
  const variables = variablesOf(`${title} ${description}`, routine?.variables ?? [], formerText);

  async function save(values: Values, idempotencyKey: string) {
    const fields = {
      title: values.text("title"),
      description: values.optional("description"),
      assigneeAgentId: values.optional("assigneeAgentId"),
      projectId: values.optional("projectId"),
      goalId: values.optional("goalId"),
      priority: values.text("priority") as Routine["priority"],
      concurrencyPolicy: values.text("concurrencyPolicy") as Routine["concurrencyPolicy"],
      catchUpPolicy: values.text("catchUpPolicy") as Routine["catchUpPolicy"],
      variables: variables.map((variable) => readVariable(values, variable)),
      env,
    };
    const change = (before: Routine) =>
      ok(api.PATCH("/api/routines/{routineId}", { ...about(before.id), body: editsTo(before, fields) }));
    if (routine) return change(routine);
    const made = await ok(
      api.POST("/api/companies/{companyId}/routines", { params, body: { ...fields, idempotencyKey } }),
    );
    // Its schedule was refused the first time, and the form may have been corrected since.
    if ("deduplicated" in made) await change(made);
    if (isScheduled) {
      const rule = { cronExpression: values.text("cronExpression"), timezone: values.text("timezone") };
      const body = { kind: "schedule" as const, ...rule, idempotencyKey };
      await ok(api.POST("/api/routines/{routineId}/triggers", { ...about(made.id), body }));
    }
    void navigate({ to: paths.routine(made.id) });
  }

  async function remove() {
    await ok(api.DELETE("/api/routines/{routineId}", about(routine!.id)));
    await navigate({ to: paths.routines });
  }

  const named = (rows: { id: string; name?: string; title?: string | null }[]) =>
    rows.map(({ id, name, title }) => ({ value: id, label: name ?? title ?? "" }));
  return (
    <EditDialog
      noun="routine"
      caution="Its triggers and its history go with it, and its closed tasks stay. To keep the history, archive it."
      save={save}
      remove={routine && remove}
      onClose={onClose}
    >
      <Field label="Title" hint="Of each task. {{date}} is the day it fires, and any other {{name}} is a variable.">
        <input
          name="title"
          className="control"
          required
          maxLength={500}
          autoComplete="off"
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      </Field>
      <Field label="Instructions">
        <textarea
          name="description"
          className="control"
          rows={4}
          maxLength={100_000}
          value={description}
          onChange={({ target }) => setDescription(target.value)}
        />
      </Field>
      {variables.map((variable) => (
        <VariableFields key={variable.name} variable={variable} />
      ))}
      <div className="grid grid-cols-2 gap-4">
        <Field label="Assignee">
          <Select
            name="assigneeAgentId"
            none="Nobody, so it is paused"
            choices={named(choosable(agents, routine?.assigneeAgentId))}
            defaultValue={routine?.assigneeAgentId ?? ""}
          />
        </Field>
        <Field label="Priority">
          <Select name="priority" choices={choicesOf(PRIORITIES)} defaultValue={routine?.priority ?? "medium"} />
        </Field>
        <Field label="Project">
          <Select name="projectId" none="None" choices={named(projects)} defaultValue={routine?.projectId ?? ""} />
        </Field>
        <Field label="Goal">
          <Select name="goalId" none="Inherited" choices={named(goals)} defaultValue={routine?.goalId ?? ""} />
        </Field>
      </div>
      {!routine && (
        <Checkbox
          label="On a schedule"
          hint="A webhook can be added afterwards."
          checked={isScheduled}
          onChange={({ target }) => setScheduled(target.checked)}
        />
      )}
      {isScheduled && <ScheduleFields />}
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="If its last task is still open">
          <Select name="concurrencyPolicy" choices={choicesIn(WHEN_OPEN)} defaultValue={routine?.concurrencyPolicy} />
        </Field>
        <Field label="Times missed while down">
          <Select name="catchUpPolicy" choices={choicesIn(WHEN_MISSED)} defaultValue={routine?.catchUpPolicy} />
        </Field>
      </div>
      <Only least="instance_owner">
        <VariablesInput
          label="Environment variables"
          hint="The assignee gets them on this routine's tasks, over its own and the project's."
          value={env}
          onChange={setEnv}
        />
      </Only>
    </EditDialog>
  );
}
