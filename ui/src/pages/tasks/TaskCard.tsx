import { Link } from "@tanstack/react-router";
import { Ellipsis } from "lucide-react";
import { Only } from "@/api/rights";
import type { IssueStatus, ListedIssue } from "@/api/types";
import { IconButton } from "@/design/Button";
import { Menu, MenuItem } from "@/design/Menu";
import { PriorityIcon, StatusIcon } from "@/domain/IssueMarks";
import { usePaths } from "@/lib/paths";
import { STATUSES, words } from "@/lib/words";
import { LabelChips } from "../labels/LabelChips";
import { Assignee, useAssigneeName, Cost, Working } from "./TaskMarks";

export type Move = (task: ListedIssue, status: IssueStatus) => void;

export function TaskCard({ task, onMove }: { task: ListedIssue; onMove: Move }) {
  const assigneeName = useAssigneeName();
  return (
    <div className="relative flex flex-col gap-1.5 rounded-lg border bg-raised px-2.5 py-2 select-none [-webkit-touch-callout:none] hover:border-edge">
      <div className="flex flex-wrap items-center gap-x-2 pr-7 text-xs text-muted">
        {task.identifier}
        <Working task={task} />
      </div>
      <Link
        to={usePaths().task(task.identifier)}
        draggable={false}
        className="block font-medium outline-none after:absolute after:inset-0 after:rounded-lg after:outline-accent focus-visible:after:outline-2"
      >
        <span className="line-clamp-2 wrap-anywhere">{task.title}</span>
      </Link>
      <LabelChips labels={task.labels} atMost={3} className="flex-wrap" />
      <div className="flex items-center gap-2">
        <PriorityIcon priority={task.priority} />
        <Assignee name={assigneeName(task)} />
        <span className="ml-auto flex">
          <Cost task={task} />
        </span>
      </div>
      <Only least="member">
        <Menu
          trigger={
            <IconButton label={`Move ${task.identifier}`} icon={Ellipsis} className="absolute top-0.5 right-0.5" />
          }
        >
          {STATUSES.filter((status) => status !== task.status).map((status) => (
            <MenuItem key={status} onSelect={() => onMove(task, status)}>
              <span aria-hidden className="flex">
                <StatusIcon status={status} />
              </span>
              {words(status)}
            </MenuItem>
          ))}
        </Menu>
      </Only>
    </div>
  );
}
