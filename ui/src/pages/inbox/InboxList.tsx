import { CircleCheck } from "lucide-react";
import type { InboxItem } from "@/api/types";
import { Empty } from "@/design/States";
import { InboxRow, keyOf } from "./InboxRow";

export function InboxList({ items }: { items: InboxItem[] }) {
  return (
    <div className="card">
      {items.length ? (
        <ul className="divide-y">
          {items.map((item) => (
            <InboxRow key={keyOf(item)} item={item} />
          ))}
        </ul>
      ) : (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Reviews, failures, blocked tasks and budget warnings arrive here.
        </Empty>
      )}
    </div>
  );
}
