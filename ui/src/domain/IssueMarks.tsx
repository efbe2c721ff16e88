import { Link } from "@tanstack/react-router";
import {
  ChevronDown,
  ChevronsUp,
  ChevronUp,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CircleX,
  Contrast,
  Equal,
  type LucideIcon,
} from "lucide-react";
import type { IssueStatus, Priority } from "@/api/types";
import { TEXT_TONES, type Tone } from "@/design/Marks";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";

const STATUS_MARKS: Record<IssueStatus, [LucideIcon, Tone]> = {
  backlog: [CircleDashed, "muted"],
  todo: [Circle, "muted"],
  in_progress: [Contrast, "warn"],
  in_review: [CircleDot, "accent"],
  blocked: [CircleMinus, "bad"],
  done: [CircleCheck, "good"],
  cancelled: [CircleX, "muted"],
};

const PRIORITY_MARKS: Record<Priority, [LucideIcon, Tone]> = {
  critical: [ChevronsUp, "bad"],
  high: [ChevronUp, "warn"],
  medium: [Equal, "muted"],
  low: [ChevronDown, "muted"],
};

function Mark({ mark: [Icon, tone], label }: { mark: [LucideIcon, Tone]; label: string }) {
  return (
    <span role="img" aria-label={label} title={label} className={`inline-flex shrink-0 ${TEXT_TONES[tone]}`}>
      <Icon size={15} />
    </span>
  );
}

export function StatusIcon({ status }: { status: IssueStatus }) {
  return <Mark mark={STATUS_MARKS[status]} label={words(status)} />;
}

export function PriorityIcon({ priority }: { priority: Priority }) {
  return <Mark mark={PRIORITY_MARKS[priority]} label={`${words(priority)} priority`} />;
}

export function IssueLink({ identifier, title }: { identifier: string; title?: string | null }) {
  return (
    <Link to={usePaths().task(identifier)} className="link min-w-0 truncate">
      {title ? <span className="mr-1.5 font-normal text-muted">{identifier}</span> : identifier}
      {title}
    </Link>
  );
}
