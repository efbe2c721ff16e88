import { Link } from "@tanstack/react-router";
import { CornerLeftUp, Repeat, X } from "lucide-react";
import { lazy, Suspense, useRef, useState } from "react";
import { useCompany } from "@/api/company";
import { useAgentLookup } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Issue, IssueStatus, Label, Priority } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { CountInput, Field } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Fact, Facts } from "@/design/Page";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { LabelPicker } from "../labels/LabelPicker";
import { GatesButton } from "../reviews/GatesButton";
import {
  assigneeOf,
  AssigneePicker,
  assignment,
  GoalPicker,
  PRIORITY_CHOICES,
  ProjectPicker,
  PropertyPicker,
  roleIn,
  STATUS_CHOICES,
  TaskPicker,
} from "../tasks/pickers";
import { updateTask } from "../tasks/updateTask";
import { useUpdate } from "./queries";

const BlockDialog = lazy(async () => ({ default: (await import("../tasks/BlockDialog")).BlockDialog }));

export function Properties({ task }: { task: Issue }) {
  const mayEdit = useMay()("member");
  const paths = usePaths();
  const update = useUpdate(task);
  const agentOf = useAgentLookup();
  const [blocking, setBlocking] = useState(false);
  const shown = { ...task, ...(update.isPending && update.variables) };
  const parent = task.ancestors[0];

  function move(status: IssueStatus) {
    if (status === "blocked" && task.blockedBy.every((blocker) => blocker.status === "done")) setBlocking(true);
    else update.mutate({ status });
  }

  function assign(value: string) {
    // An agent does not start on the backlog, and nothing is in progress with nobody on it.
    const toDo =
      (agentOf(value) ?? roleIn(value)) ? task.status === "backlog" : !value && task.status === "in_progress";
    update.mutate({ ...assignment(value), ...(toDo && { status: "todo" }) });
  }

  return (
    <>
      <fieldset disabled={!mayEdit} className="legible min-w-0">
        <Facts>
          <Fact label="Status">
            <PropertyPicker
              label="Status"
              look="quiet"
              shortcut="s"
              choices={STATUS_CHOICES}
              value={shown.status}
              onPick={(status) => move(status as IssueStatus)}
            />
          </Fact>
          <Fact label="Priority">
            <PropertyPicker
              label="Priority"
              look="quiet"
              shortcut="p"
              choices={PRIORITY_CHOICES}
              value={shown.priority}
              onPick={(priority) => update.mutate({ priority: priority as Priority })}
            />
          </Fact>
          <Fact label="Assignee">
            <AssigneePicker look="quiet" shortcut="a" roles value={assigneeOf(shown)} onPick={assign} />
          </Fact>
          <Fact label="Allowance">
            <Allowance task={task} />
          </Fact>
          <Fact label="Must pass">
            <GatesButton of={task} none="Nothing" />
          </Fact>
          <Fact label="Labels">
            <Labels task={task} />
          </Fact>
          <Fact label="Project">
            <ProjectPicker
              look="quiet"
              text={task.project?.name}
              value={task.projectId}
              onPick={(id) => update.mutate({ projectId: id || null })}
            />
          </Fact>
          <Fact label="Goal">
            <GoalPicker
              look="quiet"
              text={task.goal?.title ?? "No goal"}
              value={task.ownGoalId}
              onPick={(id) => update.mutate({ goalId: id || null })}
            />
          </Fact>
          <Fact label="Parent">
            <TaskPicker
              label="Parent"
              exclude={[task.id]}
              onPick={({ id }) => update.mutate({ parentId: id })}
              trigger={
                <Button look="quiet" icon={CornerLeftUp} title={parent?.title} className={parent && "text-ink!"}>
                  {parent?.identifier ?? "No parent"}
                </Button>
              }
            />
            {parent && mayEdit && (
              <IconButton label="Remove parent" icon={X} onClick={() => update.mutate({ parentId: null })} />
            )}
          </Fact>
        </Facts>
      </fieldset>
      {task.originKind === "routine_execution" && (
        <Facts>
          <Fact label="Made by">
            <Link to={paths.routine(task.originId!)} className="link px-2">
              A routine
            </Link>
          </Fact>
        </Facts>
      )}
      <Suspense>{blocking && <BlockDialog task={task} onClose={() => setBlocking(false)} />}</Suspense>
    </>
  );
}

function Allowance({ task }: { task: Issue }) {
  const usual = useCompany().runAllowance;
  const [open, setOpen] = useState(false);
  const said = task.runAllowance ? counted(task.runAllowance, "run") : "Inherited";
  return (
    <>
      <Button
        look="quiet"
        icon={Repeat}
        aria-label={`Run allowance: ${said}`}
        className={task.runAllowance ? "text-ink!" : ""}
        onClick={() => setOpen(true)}
      >
        {said}
      </Button>
      {open && (
        <FormDialog
          title={`Run allowance of ${task.identifier}`}
          action="Save"
          save={(values) => updateTask(task.id, { runAllowance: values.count("allowance") })}
          onClose={() => setOpen(false)}
        >
          <Field
            label="Runs"
            hint={`You are asked once this many runs have followed from assigning it. Left empty, it is a parent's or else the company's ${counted(usual, "run")}.`}
          >
            <CountInput name="allowance" defaultValue={task.runAllowance ?? ""} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}

/** Each change sends the whole list, so a quick second one builds on the first and is sent after it. */
function Labels({ task }: { task: Issue }) {
  const update = useUpdate(task);
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const [chosen, setChosen] = useState<Label[]>();
  function change(labels: Label[]) {
    setChosen(labels);
    queue.current = queue.current
      .then(() => update.mutateAsync({ labelIds: labels.map((label) => label.id) }))
      // A refusal has been shown as a toast.
      .catch(() => {})
      .then(() => setChosen((latest) => (latest === labels ? undefined : latest)));
  }
  return <LabelPicker look="quiet" shortcut="l" value={chosen ?? task.labels} onChange={change} />;
}
