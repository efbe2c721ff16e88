import { CircleAlert, Minus, TriangleAlert } from "lucide-react";
import { WithCode } from "@/domain/WithCode";

const MARKS = {
  error: <CircleAlert size={14} className="text-bad" />,
  warning: <TriangleAlert size={14} className="text-warn" />,
  plain: <Minus size={14} className="text-muted" />,
};

/** What the server has to say about a package, a sentence each. */
export function Notes({ label, kind, notes }: { label: string; kind: keyof typeof MARKS; notes: string[] }) {
  return (
    <ul aria-label={label} tabIndex={0} className="card max-h-72 space-y-1.5 overflow-y-auto p-3">
      {notes.map((note, index) => (
        <li key={index} className="flex gap-2">
          <span className="mt-0.5">{MARKS[kind]}</span>
          <p className="min-w-0 wrap-anywhere">
            <WithCode text={note} />
          </p>
        </li>
      ))}
    </ul>
  );
}
