import { Folder, Tag, Target, UserRound, UsersRound } from "lucide-react";
import { useState, type ComponentProps, type ReactElement } from "react";
import { shownName, usePeople } from "@/api/people";
import { employed, useAgents, useGoals, useProjects, useTaskSearch } from "@/api/queries";
import type { Agent, ListedIssue } from "@/api/types";
import { Button, type Look } from "@/design/Button";
import { Avatar } from "@/design/Marks";
import { Picker } from "@/design/Picker";
import { PriorityIcon, StatusIcon } from "@/domain/IssueMarks";
import { PRIORITIES, ROLES, STATUSES, words } from "@/lib/words";
import { labelChoices } from "../labels/LabelPicker";
import { useLabels } from "../labels/queries";
import { isClosed } from "./updateTask";

type Choices = ComponentProps<typeof Picker>["choices"];

export const STATUS_CHOICES = STATUSES.map((value) => ({
  value,
  label: words(value),
  icon: <StatusIcon status={value} />,
}));

export const PRIORITY_CHOICES = PRIORITIES.map((value) => ({
  value,
  label: words(value),
  icon: <PriorityIcon priority={value} />,
}));

type Props = {
  value: string | null | undefined;
  onPick: (value: string) => void;
  look?: Look;
  /** The key that opens it. The page listens for it. */
  shortcut?: string;
  /** The label of the empty value. */
  none?: string;
  /** What the button says in place of the choice's label. */
  text?: string;
};

type PropertyProps = Props & { label: string; choices: Choices; onOpen?: () => void };

/** A button that shows one property of a task, and changes it. */
export function PropertyPicker({ label, choices, value, onPick, look, shortcut, text, onOpen }: PropertyProps) {
  const current = choices.find((choice) => choice.value === (value ?? ""));
  const said = text ?? current?.label ?? label;
  return (
    <Picker
      label={label}
      choices={choices}
      chosen={[value]}
      onPick={onPick}
      trigger={
        <Button
          look={look}
          aria-label={said === label ? label : `${label}: ${said}`}
          aria-keyshortcuts={shortcut}
          title={shortcut && `${label} (${shortcut.toUpperCase()})`}
          onClick={onOpen}
          className={value ? "max-w-full text-ink!" : "max-w-full text-muted"}
        >
          <span aria-hidden className="flex">
            {(current ?? choices[0])?.icon}
          </span>
          <span className="max-w-52 truncate">{said}</span>
        </Button>
      }
    />
  );
}

const NOBODY = <UserRound size={15} className="text-muted" />;

const ROLE_PREFIX = "role:";
const PERSON_PREFIX = "person:";

function anyOf(role: Agent["role"]) {
  return `Any ${role === "general" ? "generalist" : words(role).replace(/^[A-Z][a-z ]+$/, (name) => name.toLowerCase())}`;
}

type AssigneeProps = Props & {
  /** Choices that follow the empty one. */
  extra?: Choices;
  /** Also offer each role that somebody has. The server picks the least loaded of them. */
  roles?: boolean;
};

/** `value` is an agent's id, a role, or from `assigneeOf`. Read it with `assignment`. */
export function AssigneePicker({ none = "Unassigned", extra, roles, ...props }: AssigneeProps) {
  const agents = useAgents().data;
  const able = employed(agents);
  const listed = agents?.filter((agent) => agent.id === props.value || able.includes(agent)) ?? [];
  const persons = (usePeople() ?? [])
    .map(({ id, name, role }) => ({ id: PERSON_PREFIX + id, name: shownName(name), works: role && role !== "viewer" }))
    .filter(({ id, works }) => works || id === props.value);
  const people = [...listed, ...persons];
  const choices = [
    { value: "", label: none, icon: NOBODY },
    ...(extra ?? []).map((choice) => ({ icon: NOBODY, ...choice })),
    ...people.map(({ id, name }) => ({ value: id, label: name, icon: <Avatar name={name} size={16} /> })),
    ...ROLES.filter((role) => roles && able.some((agent) => agent.role === role)).map((role) => ({
      value: ROLE_PREFIX + role,
      label: anyOf(role),
      icon: <UsersRound size={15} className="text-muted" />,
    })),
  ];
  return <PropertyPicker label="Assignee" choices={choices} {...props} />;
}

export function roleIn(value: string) {
  return value.startsWith(ROLE_PREFIX) ? (value.slice(ROLE_PREFIX.length) as Agent["role"]) : undefined;
}

export function assigneeOf(task: { assigneeAgentId?: string | null; assigneeUserId?: string | null }) {
  return task.assigneeAgentId ?? (task.assigneeUserId ? PERSON_PREFIX + task.assigneeUserId : undefined);
}

export function assignment(value: string) {
  if (roleIn(value)) return { assigneeRole: roleIn(value) };
  const person = value.startsWith(PERSON_PREFIX) ? value.slice(PERSON_PREFIX.length) : null;
  return { assigneeAgentId: person ? null : value || null, assigneeUserId: person };
}

/** A list is fetched when its picker opens, or sooner if the button could not name its value without it. */
function useNeeded({ value, text }: Props) {
  const [opened, setOpened] = useState(false);
  return [opened || Boolean(value && !text), () => setOpened(true)] as const;
}

export function ProjectPicker({ none = "No project", ...props }: Props) {
  const [needed, onOpen] = useNeeded(props);
  const icon = <Folder size={15} className="text-muted" />;
  const choices = [{ id: "", name: none }, ...(useProjects(needed).data ?? [])].map(({ id, name }) => ({
    value: id,
    label: name,
    icon,
  }));
  return <PropertyPicker label="Project" choices={choices} onOpen={onOpen} {...props} />;
}

export function GoalPicker({ none = "Inherited goal", ...props }: Props) {
  const [needed, onOpen] = useNeeded(props);
  const icon = <Target size={15} className="text-muted" />;
  const choices = [{ id: "", title: none }, ...(useGoals(needed).data ?? [])].map(({ id, title }) => ({
    value: id,
    label: title,
    icon,
  }));
  return <PropertyPicker label="Goal" choices={choices} onOpen={onOpen} {...props} />;
}

export function LabelFilter(props: Props) {
  const [needed, onOpen] = useNeeded(props);
  const any = { value: "", label: "Any label", icon: <Tag size={15} className="text-muted" /> };
  const choices = [any, ...labelChoices(useLabels(needed).data)];
  return <PropertyPicker label="Label" choices={choices} onOpen={onOpen} {...props} />;
}

type TaskPickerProps = {
  label: string;
  trigger: ReactElement;
  exclude: string[];
  openOnly?: boolean;
  onPick: (task: ListedIssue) => void;
};

export function TaskPicker({ exclude, openOnly, onPick, ...props }: TaskPickerProps) {
  const [text, setText] = useState<string>();
  const wanted = text?.trim().toLowerCase() ?? "";
  const tasks = (useTaskSearch(wanted, text !== undefined).data ?? [])
    .filter((task) => !exclude.includes(task.id) && !(openOnly && isClosed(task.status)))
    // While the next answer loads, the last one must not offer what no longer matches.
    .filter((task) => `${task.identifier} ${task.title} ${task.description}`.toLowerCase().includes(wanted));
  return (
    <Picker
      {...props}
      choices={tasks.map((task) => ({
        value: task.id,
        label: `${task.identifier} ${task.title}`,
        icon: <StatusIcon status={task.status} />,
      }))}
      chosen={[]}
      onSearch={setText}
      onPick={(id) => onPick(tasks.find((task) => task.id === id)!)}
    />
  );
}
