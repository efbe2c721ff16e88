import { CircleCheck } from "lucide-react";
import { useEffect, useRef } from "react";
import type { InboxItem } from "@/api/types";
import { Empty } from "@/design/States";
import { InboxRow, keyOf } from "./InboxRow";

const ROWS = ":scope > ul > li";

export function InboxList({ items, tight }: { items: InboxItem[]; tight?: boolean }) {
  const card = useRef<HTMLDivElement>(null);
  const focusedRow = useRef<number>(undefined);

  // A resolved item takes the focus with it. The next one gets it, on its title, where Enter resolves nothing.
  useEffect(() => {
    const rows = card.current?.querySelectorAll(ROWS);
    if (!rows || focusedRow.current === undefined || document.activeElement !== document.body) return;
    rows[Math.min(focusedRow.current, rows.length - 1)]?.querySelector("a")?.focus({ preventScroll: true });
    focusedRow.current = undefined;
  }, [items.length]);

  return (
    <div
      ref={card}
      className="card"
      onFocus={({ target, currentTarget }) => {
        const index = [...currentTarget.querySelectorAll(ROWS)].findIndex((row) => row.contains(target));
        if (index >= 0) focusedRow.current = index;
      }}
      // The next item slides under the pointer, where the second half of a double click would resolve it too.
      onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}
    >
      {items.length ? (
        <ul className="divide-y">
          {items.map((item) => (
            <InboxRow key={keyOf(item)} item={item} tight={tight} />
          ))}
        </ul>
      ) : (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Approvals, reviews, merges, questions, failures, blocked tasks and budget warnings arrive here.
        </Empty>
      )}
    </div>
  );
}
