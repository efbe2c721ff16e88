import { defaultRangeExtractor, useVirtualizer, type Range } from "@tanstack/react-virtual";
import {
  useEffect,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
  useCallback,
  type CSSProperties,
  type ReactNode,
  type Ref,
} from "react";
import { flushSync } from "react-dom";
import { useShortcuts } from "@/lib/keys";
import { FileHeading } from "./DiffRows";
import type { Row } from "./rows";

const HEIGHTS: Record<Row["kind"], number> = {
  file: 36,
  hunk: 28,
  line: 20,
  note: 52,
  comment: 90,
  draft: 84,
  editor: 130,
};
/** Up to here every row is drawn, so that the browser's own search finds it. */
const DRAWN_WHOLE = 400;
const SPARE_ROWS = 25;
/** By the pinned heading, at most. */
const COVERED_ROWS = 3;

export type DiffListHandle = { goTo: (key: string, align?: "start" | "center" | "auto") => void };

type Props = {
  ref: Ref<DiffListHandle>;
  rows: Row[];
  /** Only one row is in the tab order. */
  draw: (row: Row, tabIndex: number) => ReactNode;
  /** A click on a row, or Enter. */
  onChoose: (row: Row) => void;
  /** The file at the top has changed. */
  onReach: (path: string) => void;
};

const isStop = (row: Row) => row.kind === "line" || row.kind === "file";
const isFile = (row: Row) => row.kind === "file";

const MOVES = new Map<string, [step: number, wanted: (row: Row) => boolean]>([
  ["j", [1, isStop]],
  ["ArrowDown", [1, isStop]],
  ["k", [-1, isStop]],
  ["ArrowUp", [-1, isStop]],
  ["]", [1, isFile]],
  ["[", [-1, isFile]],
]);

/** Scrolls the rows, keeps the present file's name on top, and moves the focus among them. */
export function DiffList({ ref, rows, draw, onChoose, onReach }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [cursorKey, setCursorKey] = useState<string>();
  const { indexOf, digits } = useMemo(() => survey(rows), [rows]);
  const cursor = indexOf.get(cursorKey ?? "") ?? 0;
  const editor = indexOf.get("editor") ?? cursor;
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.key, [rows]),
    estimateSize: (index) => HEIGHTS[rows[index]!.kind],
    overscan: rows.length <= DRAWN_WHOLE ? DRAWN_WHOLE : SPARE_ROWS,
    // The focus and a comment being written must outlive being scrolled away.
    rangeExtractor: useCallback(
      (range: Range) => [...new Set([...defaultRangeExtractor(range), cursor, editor])].sort((a, b) => a - b),
      [cursor, editor],
    ),
  });
  const items = list.getVirtualItems();
  const topIndex = list.range?.startIndex ?? 0;
  const topPath = rows[topIndex]?.file.path;
  const pinned = rows[indexOf.get(`file ${topPath}`) ?? -1];
  useEffect(() => void (topPath && onReach(topPath)), [topPath, onReach]);

  function goTo(key: string, align: "start" | "center" | "auto" = "auto") {
    const index = indexOf.get(key);
    if (index === undefined) return;
    flushSync(() => setCursorKey(key));
    const isCovered = align === "auto" && index < topIndex + COVERED_ROWS;
    list.scrollToIndex(isCovered ? Math.max(index - COVERED_ROWS, 0) : index, { align });
    scroller.current?.querySelector<HTMLElement>(`[data-index="${index}"] [data-stop]`)?.focus({ preventScroll: true });
  }
  useImperativeHandle(ref, () => ({ goTo }));

  useShortcuts((key, event) => {
    const move = MOVES.get(key);
    if (!move) return;
    event.preventDefault();
    const [step, wanted] = move;
    // After scrolling by hand, go on from what is on screen.
    const inSight = cursor >= topIndex - SPARE_ROWS && cursor <= (list.range?.endIndex ?? 0) + SPARE_ROWS;
    let index = (inSight ? cursor : topIndex) + step;
    while (rows[index] && !wanted(rows[index]!)) index += step;
    if (rows[index]) goTo(rows[index]!.key, wanted === isFile ? "start" : "auto");
  });

  function choose(row: Row, target: Element) {
    // The end of a drag that selected some code is not a click on it.
    if (!isStop(row) || (!target.closest("button") && getSelection()?.isCollapsed === false)) return;
    setCursorKey(row.key);
    onChoose(row);
  }

  return (
    <div
      ref={scroller}
      role="region"
      aria-label="Diff"
      tabIndex={0}
      className="absolute inset-0 -top-px overflow-y-auto outline-none [overflow-anchor:none]"
    >
      {pinned?.kind === "file" && !pinned.folded && (
        <div
          aria-hidden
          className="sticky top-0 z-10 h-0"
          onClick={() => {
            goTo(pinned.key, "start");
            onChoose(pinned);
          }}
        >
          {(list.scrollOffset ?? 0) > (list.measurementsCache[indexOf.get(pinned.key)!]?.start ?? 0) + 1 && (
            <FileHeading file={pinned.file} folded={false} tabIndex={-1} />
          )}
        </div>
      )}
      <div
        className="relative"
        style={{ height: list.getTotalSize(), "--number": `${digits + 1.25}ch` } as CSSProperties}
      >
        {items.map(({ index, start }) => {
          const row = rows[index]!;
          return (
            <div
              key={row.key}
              ref={list.measureElement}
              data-index={index}
              className={row.kind === "editor" ? "absolute inset-x-0 z-5" : "absolute inset-x-0"}
              style={{ top: start }}
              onClick={({ target }) => choose(row, target as Element)}
            >
              {draw(row, index === cursor ? 0 : -1)}
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** Where each row is, and how wide the line numbers get. */
function survey(rows: Row[]) {
  const indexOf = new Map<string, number>();
  let highest = 10;
  rows.forEach((row, index) => {
    indexOf.set(row.key, index);
    if (row.kind === "line") highest = Math.max(highest, row.line.old ?? 0, row.line.new ?? 0);
  });
  return { indexOf, digits: String(highest).length };
}
