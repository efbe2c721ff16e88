import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useAction } from "@/api/actions";
import { Only } from "@/api/rights";
import type { Issue } from "@/api/types";
import { useOpen } from "@/app/commands";
import { Button, IconButton } from "@/design/Button";
import { Section } from "@/design/Page";
import { IssueLink, PriorityIcon, StatusIcon } from "@/domain/IssueMarks";
import { TaskPicker } from "../tasks/pickers";
import { Assignee, useAssigneeName } from "../tasks/TaskMarks";
import { changeBlockers, isClosed } from "../tasks/updateTask";

type Ref = Issue["blockedBy"][number];

const SHOWN_AT_FIRST = 20;

/** The tasks under this one, those it waits for, and those that wait for it. */
export function Relations({ task, subtasks }: { task: Issue; subtasks: Ref[] }) {
  const open = useOpen();
  const change = useAction((edit: (ids: string[]) => string[]) => changeBlockers(task.id, edit));
  const closed = subtasks.filter((each) => isClosed(each.status)).length;
  return (
    <div className="space-y-3">
      {subtasks.length > 0 && (
        <Section
          title="Subtasks"
          aside={
            <span className="text-xs text-muted">
              {closed} of {subtasks.length} closed
            </span>
          }
        >
          <Tasks tasks={subtasks} />
        </Section>
      )}
      {task.blockedBy.length > 0 && (
        <Section title="Blocked by">
          <Tasks
            tasks={task.blockedBy}
            action={(blocker) => (
              <Only least="member">
                <IconButton
                  label={`Stop waiting for ${blocker.identifier}`}
                  icon={X}
                  className="-my-1 -mr-2"
                  disabled={change.isPending}
                  onClick={() => change.mutate((ids) => ids.filter((id) => id !== blocker.id))}
                />
              </Only>
            )}
          />
        </Section>
      )}
      {task.blocks.length > 0 && (
        <Section title="Blocks">
          <Tasks tasks={task.blocks} />
        </Section>
      )}
      <div className="-ml-2.5 flex gap-1">
        <Only least="member">
          <Button look="quiet" icon={Plus} onClick={() => open({ kind: "new-task", defaults: { parentId: task.id } })}>
            Add subtask
          </Button>
          <TaskPicker
            label="Blocked by"
            openOnly
            exclude={[task.id, ...task.blockedBy.map((blocker) => blocker.id)]}
            onPick={({ id }) => change.mutate((ids) => [...ids, id])}
            trigger={
              <Button look="quiet" icon={Plus}>
                Add blocker
              </Button>
            }
          />
        </Only>
      </div>
    </div>
  );
}

function Tasks({ tasks, action }: { tasks: Ref[]; action?: (task: Ref) => ReactNode }) {
  const assigneeName = useAssigneeName();
  const [all, setAll] = useState(false);
  const shown = all ? tasks : tasks.slice(0, SHOWN_AT_FIRST);
  return (
    <ul className="card divide-y">
      {shown.map((task) => (
        <li key={task.id} className="row">
          <StatusIcon status={task.status} />
          <IssueLink identifier={task.identifier} title={task.title} />
          <span className="ml-auto flex">
            <PriorityIcon priority={task.priority} />
          </span>
          <span className="shrink-0 md:w-28">
            <Assignee name={assigneeName(task)} compact />
          </span>
          {action?.(task)}
        </li>
      ))}
      {shown.length < tasks.length && (
        <li className="p-1">
          <Button look="quiet" onClick={() => setAll(true)}>
            Show all {tasks.length}
          </Button>
        </li>
      )}
    </ul>
  );
}
