import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { shownName, usePeople } from "@/api/people";
import { employed, useAgents } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Button, IconButton } from "@/design/Button";
import { Checkbox, CountInput, Field, Select } from "@/design/Form";
import { idOf, useParticipantName, type Check, type Gates, type Participant, type Stage } from "./gates";

const MAX_STAGES = 10;
const MAX_CHECKS = 20;
const MAX_PARTICIPANTS = 20;

const STAGE_TYPES = [
  { value: "review", label: "Review" },
  { value: "approval", label: "Approval" },
];

const CHECK_TYPES = [
  { value: "command", label: "Command" },
  { value: "document", label: "Document", matches: "Its key" },
  { value: "attachment", label: "Attachment", matches: "Its file name" },
  { value: "work_product", label: "Result", matches: "Its type" },
];

type Edits<T> = { value: T; onChange: (value: T) => void };

/** Edits the checks and stages of a task or a project, inside a form. */
export default function GatesFields({ value, onChange }: Edits<Gates>) {
  const { executionPolicy: policy, checks } = value;
  const stages = policy?.stages ?? [];
  const mayCommand = useMay()("instance_owner");
  return (
    <div className="space-y-4">
      <List
        noun="check"
        about="Headcount runs these when the work is handed in. A failure sends it back."
        most={MAX_CHECKS}
        fresh={{ type: mayCommand ? "command" : "document" } as Check}
        value={checks}
        onChange={(changed) => onChange({ ...value, checks: changed })}
      >
        {(check) => <CheckFields {...check} mayCommand={mayCommand} />}
      </List>
      <List
        noun="stage"
        about="Then each stage passes it, in order. Nobody who did the work can."
        most={MAX_STAGES}
        fresh={{ type: "review" } as Stage}
        value={stages}
        onChange={(changed) =>
          onChange({ ...value, executionPolicy: changed.length ? { ...policy, stages: changed } : null })
        }
      >
        {(stage) => <StageFields {...stage} />}
      </List>
      {policy && (
        <Checkbox
          label="A verdict needs a comment"
          checked={policy.commentRequired ?? true}
          onChange={({ target }) =>
            onChange({ ...value, executionPolicy: { ...policy, commentRequired: target.checked } })
          }
        />
      )}
    </div>
  );
}

type ListProps<T> = Edits<T[]> & {
  noun: string;
  about: string;
  most: number;
  fresh: T;
  children: (edits: Edits<T>) => ReactNode;
};

function List<T>({ noun, about, most, fresh, value, onChange, children }: ListProps<T>) {
  return (
    <div className="space-y-2">
      <div>
        <h3 className="font-semibold capitalize">{noun}s</h3>
        <p className="text-xs text-muted">{about}</p>
      </div>
      {value.map((item, index) => (
        <div key={index} role="group" aria-label={`${noun} ${index + 1}`} className="card flex gap-1 p-3 pr-1.5">
          <div className="grid min-w-0 flex-1 grid-cols-2 gap-2">
            {children({ value: item, onChange: (changed) => onChange(value.with(index, changed)) })}
          </div>
          <IconButton
            label={`Remove ${noun} ${index + 1}`}
            icon={X}
            onClick={() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} disabled={value.length >= most} onClick={() => onChange([...value, fresh])}>
        Add a {noun}
      </Button>
    </div>
  );
}

function CheckFields({ value: check, onChange, mayCommand }: Edits<Check> & { mayCommand: boolean }) {
  const isCommand = check.type === "command";
  const types = CHECK_TYPES.filter(({ value }) => mayCommand || isCommand || value !== "command");
  const kind = (
    <Field label="Kind">
      <Select
        choices={types}
        value={check.type}
        onChange={({ target }) => onChange({ type: target.value as Check["type"] })}
      />
    </Field>
  );
  if (!isCommand)
    return (
      <>
        {kind}
        <Field label={CHECK_TYPES.find(({ value }) => value === check.type)!.matches!} hint="* is a wildcard.">
          <input
            className="control"
            placeholder="Any"
            maxLength={200}
            value={check.matches === "*" ? "" : (check.matches ?? "")}
            onChange={({ target }) => onChange({ type: check.type, matches: target.value || "*" })}
          />
        </Field>
      </>
    );
  // A check with no name of its own is named after its command.
  const name = check.name === check.command ? null : check.name;
  return (
    <>
      {kind}
      <Field label="Name">
        <input
          className="control"
          placeholder="Optional"
          maxLength={200}
          value={name ?? ""}
          onChange={({ target }) => onChange({ ...check, name: target.value || null })}
        />
      </Field>
      <div className="col-span-2">
        <Field label="Command" hint={!mayCommand && "Only an owner of the server can change a command."}>
          <textarea
            required
            readOnly={!mayCommand}
            rows={1}
            maxLength={10_000}
            spellCheck={false}
            className="control field-sizing-content min-h-0! font-mono"
            value={check.command ?? ""}
            onChange={({ target }) => onChange({ ...check, name, command: target.value })}
          />
        </Field>
      </div>
      <Field label="Seconds allowed">
        <CountInput
          max={14_400}
          placeholder="600"
          value={check.timeoutSec ?? ""}
          onChange={({ target }) => onChange({ ...check, timeoutSec: target.value ? Number(target.value) : undefined })}
        />
      </Field>
      <Field label="Files that it runs">
        <textarea
          rows={1}
          placeholder="One to a line"
          spellCheck={false}
          className="control field-sizing-content min-h-0!"
          value={check.files?.join("\n") ?? ""}
          onChange={({ target }) => onChange({ ...check, files: target.value.split("\n") })}
        />
      </Field>
    </>
  );
}

function StageFields({ value: stage, onChange }: Edits<Stage>) {
  const { participants = [] } = stage;
  const nameOf = useParticipantName();
  const agents = employed(useAgents().data).filter(
    ({ permissions }) => permissions[stage.type === "review" ? "canReview" : "canApprove"],
  );
  const people = (usePeople() ?? []).filter(({ role }) => role && role !== "viewer");
  const choices = [
    ...people.map(({ id, name }) => ({ value: id, label: shownName(name) })),
    ...agents.map(({ id, name }) => ({ value: id, label: name })),
  ].filter(({ value }) => !participants.some((each) => idOf(each) === value));

  function add(id: string) {
    const isAgent = agents.some((agent) => agent.id === id);
    const added: Participant = isAgent ? { type: "agent", agentId: id } : { type: "user", userId: id };
    onChange({ ...stage, participants: [...participants, added] });
  }

  return (
    <>
      <Field label="Kind">
        <Select
          choices={STAGE_TYPES}
          value={stage.type}
          onChange={({ target }) => onChange({ ...stage, type: target.value as Stage["type"] })}
        />
      </Field>
      <Field label="Approvals needed">
        <CountInput
          max={participants.length || MAX_PARTICIPANTS}
          placeholder="1"
          value={stage.approvalsNeeded ?? ""}
          onChange={({ target }) =>
            onChange({ ...stage, approvalsNeeded: target.value ? Number(target.value) : undefined })
          }
        />
      </Field>
      <div className="col-span-2 space-y-2">
        <Field label="Who is asked, in order">
          <Select
            none={participants.length ? "Add another" : "Any person"}
            choices={choices}
            disabled={participants.length >= MAX_PARTICIPANTS}
            value=""
            onChange={({ target }) => add(target.value)}
          />
        </Field>
        <div className="flex flex-wrap gap-1.5 empty:hidden">
          {participants.map((each, index) => (
            <Button
              key={idOf(each)}
              aria-label={`Remove ${nameOf(each)}`}
              className="max-w-full"
              onClick={() => onChange({ ...stage, participants: participants.toSpliced(index, 1) })}
            >
              <span className="truncate">{nameOf(each)}</span> <X size={12} className="shrink-0" />
            </Button>
          ))}
        </div>
      </div>
    </>
  );
}
