import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useRef } from "react";
import type { IssueStatus, ListedIssue } from "@/api/types";
import { Button } from "@/design/Button";
import { StatusIcon } from "@/domain/IssueMarks";
import { words } from "@/lib/words";
import { TaskCard, type Move } from "./TaskCard";

const CARD_PX = 96;

type Props = {
  status: IssueStatus;
  tasks: ListedIssue[];
  /** The card being dragged, and whether it is over this column. */
  held?: string;
  targeted: boolean;
  onMove: Move;
  loadMore?: () => void;
};

export function BoardColumn({ status, tasks, held, targeted, onMove, loadMore }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: tasks.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => tasks[index]!.id,
    estimateSize: () => CARD_PX,
    overscan: 4,
  });
  return (
    <section
      aria-label={words(status)}
      data-status={status}
      className={clsx(
        "flex shrink-0 flex-col rounded-lg border",
        tasks.length ? "w-60 max-w-80 grow md:w-40" : "w-32",
        targeted ? "border-accent bg-hover" : "border-transparent bg-sunken",
      )}
    >
      <h2 className="flex h-9 shrink-0 items-center gap-2 pl-3 font-medium whitespace-nowrap">
        <span aria-hidden className="flex">
          <StatusIcon status={status} />
        </span>
        {words(status)}
        <span className="font-normal text-muted tabular-nums">
          {tasks.length.toLocaleString("en-US")}
          {loadMore && "+"}
        </span>
      </h2>
      <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto px-1.5">
        <ul className="relative" style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ key, index, start }) => (
            <li
              key={key}
              ref={virtual.measureElement}
              data-index={index}
              data-task={key}
              className={clsx("absolute inset-x-0 py-0.75", key === held && "opacity-40")}
              style={{ top: start }}
            >
              <TaskCard task={tasks[index]!} onMove={onMove} />
            </li>
          ))}
        </ul>
        {loadMore && (
          <Button look="quiet" className="my-1.5 w-full" onClick={loadMore}>
            Load more
          </Button>
        )}
      </div>
    </section>
  );
}
