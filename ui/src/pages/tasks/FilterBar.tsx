import { ArrowUpDown, CircleDashed, Signal, X, type LucideIcon } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "@/design/Button";
import { Picker } from "@/design/Picker";
import { useShortcuts } from "@/lib/keys";
import { words } from "@/lib/words";
import type { Filters, Order } from "./feed";
import {
  assigneeOf,
  AssigneePicker,
  assignment,
  GoalPicker,
  LabelFilter,
  PRIORITY_CHOICES,
  ProjectPicker,
  PropertyPicker,
  STATUS_CHOICES,
} from "./pickers";

export const NO_FILTERS: Required<Filters> = {
  status: "",
  priority: "",
  assigneeAgentId: "",
  assigneeUserId: "",
  projectId: "",
  goalId: "",
  labelId: "",
  q: "",
};

/** The API's word for an empty field. */
export const EMPTY = "null";

const ORDER_CHOICES = Object.entries({ created: "Newest", priority: "By priority", updated: "Recently updated" }).map(
  ([value, label]) => ({ value, label, icon: <ArrowUpDown size={14} className="text-muted" /> }),
);

type Props = { filters: Filters; order: Order; onChange: (change: Filters & { sortField?: string }) => void };

export function FilterBar({ filters, order, onChange }: Props) {
  const assignee = assigneeOf(filters);
  const look = (value?: string) => (value ? "plain" : "quiet");

  function filterByAssignee(value: string) {
    const { assigneeAgentId, assigneeUserId } = assignment(value);
    onChange({
      assigneeAgentId: assigneeAgentId ?? "",
      assigneeUserId: value === EMPTY ? EMPTY : (assigneeUserId ?? ""),
    });
  }

  return (
    <div className="-mx-4 flex min-w-0 flex-1 items-center gap-1 overflow-x-auto px-4">
      <Search value={filters.q ?? ""} onChange={(q) => onChange({ q })} />
      <Several
        label="Status"
        icon={CircleDashed}
        choices={STATUS_CHOICES}
        value={filters.status}
        onChange={(status) => onChange({ status })}
      />
      <Several
        label="Priority"
        icon={Signal}
        choices={PRIORITY_CHOICES}
        value={filters.priority}
        onChange={(priority) => onChange({ priority })}
      />
      <AssigneePicker
        none="Anyone"
        extra={[{ value: EMPTY, label: "Unassigned" }]}
        text={assignee ? undefined : "Assignee"}
        look={look(assignee)}
        value={assignee}
        onPick={filterByAssignee}
      />
      <ProjectPicker
        none="Any project"
        text={filters.projectId ? undefined : "Project"}
        look={look(filters.projectId)}
        value={filters.projectId}
        onPick={(projectId) => onChange({ projectId })}
      />
      <GoalPicker
        none="Any goal"
        text={filters.goalId ? undefined : "Goal"}
        look={look(filters.goalId)}
        value={filters.goalId}
        onPick={(goalId) => onChange({ goalId })}
      />
      <LabelFilter
        text={filters.labelId ? undefined : "Label"}
        look={look(filters.labelId)}
        value={filters.labelId}
        onPick={(labelId) => onChange({ labelId })}
      />
      {Object.keys(filters).length > 0 && (
        <Button look="quiet" icon={X} onClick={() => onChange(NO_FILTERS)}>
          Clear
        </Button>
      )}
      <span className="flex-1" />
      <PropertyPicker
        label="Order"
        look="quiet"
        choices={ORDER_CHOICES}
        value={order}
        onPick={(sortField) => onChange({ sortField })}
      />
    </div>
  );
}

function Search({ value, onChange }: { value: string; onChange: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  // The URL follows a moment behind the keys, so while they are pressed the box keeps its own text.
  const [typed, setTyped] = useState<string>();
  useShortcuts((key, event) => {
    if (key !== "f") return;
    event.preventDefault();
    input.current?.focus();
  });
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search tasks"
      aria-keyshortcuts="f"
      placeholder="Search…"
      maxLength={200}
      className="control mr-1 w-32 shrink-0 md:min-h-7 md:w-48 md:py-0"
      value={typed ?? value}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(target.value);
      }}
      onBlur={() => setTyped(undefined)}
      onKeyDown={(event) => ["Enter", "ArrowDown"].includes(event.key) && event.currentTarget.blur()}
    />
  );
}

type SeveralProps = {
  label: string;
  icon: LucideIcon;
  choices: typeof STATUS_CHOICES | typeof PRIORITY_CHOICES;
  /** A comma list. */
  value?: string;
  onChange: (value: string) => void;
};

function Several({ label, icon, choices, value, onChange }: SeveralProps) {
  const chosen = value?.split(",") ?? [];
  const summary = chosen.length > 2 ? `${words(chosen[0]!)} +${chosen.length - 1}` : chosen.map(words).join(", ");
  return (
    <Picker
      label={label}
      choices={choices}
      chosen={chosen}
      multiple
      onPick={(pick) =>
        onChange((chosen.includes(pick) ? chosen.filter((each) => each !== pick) : [...chosen, pick]).join())
      }
      trigger={
        <Button look={value ? "plain" : "quiet"} icon={icon} aria-label={value && `${label}: ${summary}`}>
          {summary || label}
        </Button>
      }
    />
  );
}
