import { useNavigate } from "@tanstack/react-router";
import { ListChecks } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useAgentLookup } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Label, Priority } from "@/api/types";
import type { TaskDefaults } from "@/app/commands";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Checkbox, CountInput, Field, Form, type Values } from "@/design/Form";
import { usePaths } from "@/lib/paths";
import { LabelPicker } from "../labels/LabelPicker";
import { NO_GATES, tidied, type Gates } from "../reviews/gates";
import {
  AssigneePicker,
  assignment,
  GoalPicker,
  PRIORITY_CHOICES,
  ProjectPicker,
  PropertyPicker,
  roleIn,
} from "./pickers";

const GatesFields = lazy(() => import("../reviews/GatesFields"));

export default function NewTaskDialog({ defaults = {}, onClose }: { defaults?: TaskDefaults; onClose: () => void }) {
  const { id: companyId, runAllowance } = useCompany();
  const paths = usePaths();
  const navigate = useNavigate();
  const [idempotencyKey] = useState(newKey);
  const [assignee, setAssignee] = useState(defaults.assigneeAgentId ?? "");
  const [priority, setPriority] = useState("medium");
  const [projectId, setProjectId] = useState(defaults.projectId);
  const [goalId, setGoalId] = useState(defaults.goalId);
  const [labels, setLabels] = useState<Label[]>([]);
  const [gates, setGates] = useState<Gates>();
  const agent = useAgentLookup()(assignee);
  const toAgent = Boolean(agent ?? roleIn(assignee));
  const { parentId } = defaults;

  const create = useAction(
    (values: Values) => {
      const body = {
        idempotencyKey,
        title: values.text("title"),
        description: values.optional("description"),
        status: toAgent && !values.checked("start") ? ("backlog" as const) : null,
        priority: priority as Priority,
        projectId: projectId || null,
        goalId: goalId || null,
        labelIds: labels.map((label) => label.id),
        parentId,
        runAllowance: values.count("allowance"),
        ...assignment(assignee),
        ...(gates && tidied(gates)),
      };
      const params = { path: { companyId } };
      return ok(api.POST("/api/companies/{companyId}/issues", { params, body }));
    },
    {
      inline: true,
      done: (task) => `Created ${task.identifier}`,
      onDone(task) {
        onClose();
        // A subtask shows on its parent's page, and any task in the list. From elsewhere, go to it.
        if (!parentId && location.pathname !== paths.tasks) void navigate({ to: paths.task(task.identifier) });
      },
    },
  );

  return (
    <Dialog title={parentId ? "New subtask" : "New task"} onClose={onClose}>
      <Form
        onSubmit={create.mutate}
        error={create.error}
        buttons={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" look="primary" busy={create.isPending}>
              Create task
            </Button>
          </>
        }
      >
        <Field label="Title">
          <input name="title" className="control" required pattern=".*\S.*" maxLength={500} autoComplete="off" />
        </Field>
        <Field label="Description">
          <textarea
            name="description"
            className="control field-sizing-content max-h-80 min-h-28!"
            placeholder="What does done look like? Markdown works."
          />
        </Field>
        <div className="flex flex-wrap gap-2">
          <AssigneePicker roles value={assignee} onPick={setAssignee} />
          <PropertyPicker label="Priority" choices={PRIORITY_CHOICES} value={priority} onPick={setPriority} />
          <ProjectPicker none={parentId && "Parent's project"} value={projectId} onPick={setProjectId} />
          <GoalPicker value={goalId} onPick={setGoalId} />
          <LabelPicker value={labels} onChange={setLabels} />
          <Only least="admin">
            {!gates && (
              <Button icon={ListChecks} onClick={() => setGates(NO_GATES)}>
                Checks and stages
              </Button>
            )}
          </Only>
        </div>
        <Suspense>{gates && <GatesFields value={gates} onChange={setGates} />}</Suspense>
        {toAgent && (
          <>
            <Checkbox
              name="start"
              defaultChecked
              label={`Wake ${agent?.name ?? "the least busy of them"} now`}
              hint="Otherwise the task waits in the backlog."
            />
            <Field
              label="Run allowance"
              hint="You are asked once this many runs have followed from it. Raise it for a large goal."
            >
              <CountInput name="allowance" placeholder={String(runAllowance)} className="control max-w-32" />
            </Field>
          </>
        )}
      </Form>
    </Dialog>
  );
}
