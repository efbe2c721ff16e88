import { useMemo, useState } from "react";
import { useAction } from "@/api/actions";
import { useMay } from "@/api/rights";
import type { IssueStatus, ListedIssue } from "@/api/types";
import { useShortcuts } from "@/lib/keys";
import { BlockDialog } from "./BlockDialog";
import { BoardColumn } from "./BoardColumn";
import { ORDERS, type Order, type TaskFeed } from "./feed";
import { focusTask, STEPS, taskAt } from "./focus";
import { TaskCard, type Move } from "./TaskCard";
import { updateTask } from "./updateTask";
import { useCardDrag } from "./useCardDrag";

const SIDEWAYS: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

type Props = { tasks: ListedIssue[]; statuses: IssueStatus[]; order: Order; unfinished: string[]; feed: TaskFeed };

export function TaskBoard({ tasks, statuses, order, unfinished, feed }: Props) {
  const mayMove = useMay()("member");
  // Cards as they will be once the server agrees. Dropping one from here is all that undoing takes.
  const [moving, setMoving] = useState<ListedIssue[]>([]);
  const [blocking, setBlocking] = useState<ListedIssue>();
  const shown = useMemo(
    () => tasks.map((task) => moving.findLast(({ id }) => id === task.id) ?? task).sort(ORDERS[order]),
    [tasks, moving, order],
  );
  const columns = statuses.map((status) => shown.filter((task) => task.status === status));

  const save = useAction(async (moved: ListedIssue) => {
    try {
      await updateTask(moved.id, { status: moved.status });
      await feed.refresh([moved.id]);
    } finally {
      setMoving((all) => all.filter((each) => each !== moved));
    }
  });

  const move: Move = (task, status) => {
    if (!mayMove || status === task.status) return;
    if (status === "blocked") return setBlocking(task);
    const moved = { ...task, status, updatedAt: new Date().toISOString() };
    setMoving((all) => [...all, moved]);
    save.mutate(moved, { onError: () => focusIn(task.status, task) });
    focusIn(status, task);
  };

  const { board, ghost, held, over } = useCardDrag((id, status) => {
    const task = shown.find((each) => each.id === id);
    if (task) move(task, status);
  });
  const heldTask = shown.find((task) => task.id === held);

  useShortcuts((key, event) => {
    const [down, sideways] = [STEPS[key], SIDEWAYS[key]];
    if (!down && !sideways) return;
    event.preventDefault();
    const id = taskAt(document.activeElement);
    const task = shown.find((each) => each.id === id);
    if (!task) return focusFirstInView(columns.flat());
    const column = statuses.indexOf(task.status);
    if (down) {
      const next = columns[column]![columns[column]!.indexOf(task) + down];
      if (next) focusTask(next.id);
    } else if (event.shiftKey) {
      move(task, statuses[column + sideways!] ?? task.status);
    } else {
      focusFirstInView((sideways === 1 ? columns.slice(column + 1) : columns.slice(0, column).reverse()).flat());
    }
  });

  return (
    <>
      <div
        ref={board}
        role="group"
        aria-label="Board"
        tabIndex={0}
        className="relative flex min-h-0 flex-1 gap-2 overflow-x-auto p-3 outline-none"
      >
        {statuses.map((status, index) => (
          <BoardColumn
            key={status}
            status={status}
            tasks={columns[index]!}
            held={held}
            targeted={over === status}
            onMove={move}
            loadMore={unfinished.includes(status) ? () => feed.loadMore(status) : undefined}
          />
        ))}
      </div>
      <div ref={ghost} inert className="pointer-events-none fixed top-0 left-0 z-50 rounded-lg not-empty:shadow-float">
        {heldTask && <TaskCard task={heldTask} onMove={move} />}
      </div>
      {blocking && (
        <BlockDialog
          task={blocking}
          onBlocked={() => void feed.refresh([blocking.id])}
          onClose={() => setBlocking(undefined)}
        />
      )}
    </>
  );
}

function focusIn(status: IssueStatus, task: ListedIssue) {
  focusTask(task.id, `[data-status=${status}]`);
}

/** Only the cards near a column's scroll position are drawn. */
function focusFirstInView(tasks: ListedIssue[]) {
  const drawn = new Set([...document.querySelectorAll("[data-task]")].map(taskAt));
  const first = tasks.find((task) => drawn.has(task.id));
  if (first) focusTask(first.id);
}
