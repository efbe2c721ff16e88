import { Link } from "@tanstack/react-router";
import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { memo, useCallback, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import type { ListedIssue } from "@/api/types";
import { Loading } from "@/design/States";
import { Ago } from "@/design/Time";
import { PriorityIcon, StatusIcon } from "@/domain/IssueMarks";
import { counted } from "@/lib/format";
import { useShortcuts } from "@/lib/keys";
import { usePaths } from "@/lib/paths";
import { LabelChips, LabelDot } from "../labels/LabelChips";
import { focusTask, STEPS, taskAt } from "./focus";
import { Assignee, useAssigneeName, Cost, Working } from "./TaskMarks";
import { treeRows, type TreeRow } from "./tree";
import { isClosed } from "./updateTask";

const LOAD_AHEAD_ROWS = 200;
const DEEPEST_INDENT = 5;
const wide = matchMedia("(min-width: 48rem)");

/** Outlives the page, so that coming back from a task finds the list as it was left. */
const memory: { collapsed: ReadonlySet<string>; cursor?: string } = { collapsed: new Set() };

function useCollapsed() {
  const [collapsed, setCollapsed] = useState(memory.collapsed);
  const toggle = useCallback((id: string) => {
    const next = new Set(memory.collapsed);
    if (!next.delete(id)) next.add(id);
    setCollapsed((memory.collapsed = next));
  }, []);
  return [collapsed, toggle] as const;
}

function rememberCursor(element: EventTarget) {
  memory.cursor = taskAt(element);
}

type Props = { tasks: ListedIssue[]; /** Absent when there are no more. */ loadMore?: () => void };

export function TaskList({ tasks, loadMore }: Props) {
  const assigneeName = useAssigneeName();
  const [collapsed, toggle] = useCollapsed();
  const rows = useMemo(() => treeRows(tasks, collapsed), [tasks, collapsed]);
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => (wide.matches ? 36 : 44),
    overscan: 10,
  });
  const items = virtual.getVirtualItems();

  const nearEnd = (items.at(-1)?.index ?? 0) >= rows.length - LOAD_AHEAD_ROWS;
  useEffect(() => {
    if (nearEnd) loadMore?.();
  }, [nearEnd, loadMore]);

  const indexOf = (id?: string | null) => rows.findIndex((row) => row.task.id === id);
  function goTo(index: number) {
    if (!rows[index]) return;
    virtual.scrollToIndex(index);
    focusTask(rows[index].task.id);
  }

  const returnToCursor = useEffectEvent(() => {
    if (document.activeElement === document.body) goTo(indexOf(memory.cursor));
  });
  useEffect(() => returnToCursor(), []);

  useShortcuts((key, event) => {
    const at = indexOf(taskAt(document.activeElement));
    const row = rows[at];
    const step = STEPS[key];
    const open = row && row.subtasks > 0 && !collapsed.has(row.task.id);
    if (step) goTo(row ? at + step : (virtual.range?.startIndex ?? 0));
    else if (key === "Home") goTo(0);
    else if (key === "End") goTo(rows.length - 1);
    else if (row?.subtasks && key === (open ? "ArrowLeft" : "ArrowRight")) toggle(row.task.id);
    else if (row && key === "ArrowLeft") goTo(indexOf(row.task.parentId));
    else return;
    event.preventDefault();
  });

  return (
    <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto" onFocus={(event) => rememberCursor(event.target)}>
      <ul aria-label="Tasks" className="relative" style={{ height: virtual.getTotalSize() }}>
        {items.map(({ index, start, size }) => {
          const row = rows[index]!;
          return (
            <li
              key={row.task.id}
              aria-level={row.depth + 1}
              data-task={row.task.id}
              className="absolute inset-x-0 flex items-center gap-2 pr-4 pl-1 focus-within:bg-hover hover:bg-hover"
              style={{ top: start, height: size }}
            >
              <Row {...row} assignee={assigneeName(row.task)} open={!collapsed.has(row.task.id)} onToggle={toggle} />
            </li>
          );
        })}
      </ul>
      {loadMore ? <Loading /> : <p className="px-9 py-3 text-xs text-muted">{counted(tasks.length, "task")}</p>}
    </div>
  );
}

type RowProps = TreeRow & { assignee?: string; open: boolean; onToggle: (id: string) => void };

const Row = memo(function Row({ task, depth, subtasks, assignee, open, onToggle }: RowProps) {
  return (
    <>
      <span className="-mr-1 flex h-full w-7 shrink-0" style={{ marginLeft: `${Math.min(depth, DEEPEST_INDENT)}rem` }}>
        {subtasks > 0 && (
          <button
            type="button"
            aria-label={`Subtasks of ${task.identifier}`}
            aria-expanded={open}
            onClick={() => onToggle(task.id)}
            className="z-1 flex flex-1 items-center justify-center rounded-md text-muted hover:text-ink"
          >
            <ChevronRight size={14} className={clsx("transition-transform", open && "rotate-90")} />
          </button>
        )}
      </span>
      <StatusIcon status={task.status} />
      <Link
        to={usePaths().task(task.identifier)}
        className="flex min-w-0 outline-none after:absolute after:inset-0 focus-visible:after:border-l-2 focus-visible:after:border-accent max-md:flex-col-reverse md:gap-2"
      >
        <span className="shrink-0 text-muted max-md:text-xs md:min-w-14">{task.identifier}</span>{" "}
        <span className={clsx("truncate", isClosed(task.status) ? "text-muted" : "font-medium")}>{task.title}</span>
      </Link>
      {subtasks > 0 && !open && <span className="shrink-0 text-xs text-muted">+{subtasks}</span>}
      <Working task={task} compact />
      <LabelChips labels={task.labels} atMost={2} className="shrink-0 max-lg:hidden" />
      <span aria-hidden className="flex gap-0.5 empty:hidden lg:hidden">
        {task.labels.slice(0, 3).map(({ id, color }) => (
          <LabelDot key={id} color={color} />
        ))}
      </span>
      <span className="ml-auto shrink-0">
        <Cost task={task} />
      </span>
      <span className="flex shrink-0 md:mx-2">
        <PriorityIcon priority={task.priority} />
      </span>
      <span className="shrink-0 md:w-32">
        <Assignee name={assignee} compact />
      </span>
      <span className="w-16 shrink-0 text-right max-lg:hidden">
        <Ago time={task.updatedAt} />
      </span>
    </>
  );
});
