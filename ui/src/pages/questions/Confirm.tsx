import { useState } from "react";
import { useAgentLookup } from "@/api/queries";
import { Button } from "@/design/Button";
import { Checkbox } from "@/design/Form";
import { counted } from "@/lib/format";
import { payloadOf, useReply, type Draft, type Question } from "./queries";

/** A label is the asker's own words, and may be longer than a phone is wide. */
export const WRAPS = "h-auto! min-h-9 max-w-full py-1 text-left whitespace-normal! md:min-h-7 md:py-0.5";

/** A yes or a no, to a confirmation with or without checkboxes, or to suggested tasks. */
export function Confirm({ question }: { question: Question }) {
  const asked = payloadOf(question);
  const { options, tasks } = asked;
  const reply = useReply(question);
  const [ticked, setTicked] = useState(tasks?.map((task) => task.clientKey) ?? asked.defaultSelectedOptionIds ?? []);
  const [explains, setExplains] = useState(false);
  const [reason, setReason] = useState("");
  const least = tasks ? 1 : (asked.minSelected ?? 0);
  const most = asked.maxSelected ?? Infinity;
  const fits = ticked.length >= least && ticked.length <= most;
  const busy = reply.isPending || reply.isSuccess;
  const lacksReason = asked.rejectRequiresReason && !reason.trim();
  const accept = tasks ? { selectedClientKeys: ticked } : options ? { selectedOptionIds: ticked } : {};
  return (
    <>
      {(options ?? tasks) && (
        <div role="group" aria-label={question.headline} className="max-h-96 overflow-y-auto">
          {options?.map(({ id, label, description }) => (
            <Checkbox
              key={id}
              label={label}
              hint={description}
              checked={ticked.includes(id)}
              onChange={({ target }) => setTicked(target.checked ? [...ticked, id] : ticked.filter((it) => it !== id))}
            />
          ))}
          {tasks && <Drafts tasks={tasks} parent={null} ticked={ticked} onChange={setTicked} />}
        </div>
      )}
      {options && !fits && (
        <p className="text-xs text-muted">Choose {ticked.length < least ? `at least ${least}` : `at most ${most}`}.</p>
      )}
      {explains && (
        <textarea
          autoFocus
          className="control"
          rows={2}
          maxLength={4000}
          aria-label={asked.rejectReasonLabel ?? "Why not?"}
          placeholder={asked.declineReasonPlaceholder ?? asked.rejectReasonLabel ?? "Why not?"}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
      )}
      <div className="flex flex-wrap gap-2">
        {!explains && (
          <Button
            look="primary"
            className={WRAPS}
            busy={false}
            disabled={busy || !fits}
            onClick={() => reply.mutate({ accept })}
          >
            {asked.acceptLabel ?? (tasks ? `Create ${counted(ticked.length, "task")}` : "Accept")}
          </Button>
        )}
        <Button
          className={WRAPS}
          busy={false}
          disabled={busy || (explains && lacksReason)}
          onClick={() => (lacksReason ? setExplains(true) : reply.mutate({ reject: explains ? reason : null }))}
        >
          {asked.rejectLabel ?? "Decline"}
        </Button>
        {explains ? (
          <Button look="quiet" onClick={() => setExplains(false)}>
            Back
          </Button>
        ) : (
          !asked.rejectRequiresReason &&
          asked.allowDeclineReason !== false && (
            <Button look="quiet" onClick={() => setExplains(true)}>
              Say why not
            </Button>
          )
        )}
      </div>
    </>
  );
}

type DraftsProps = { tasks: Draft[]; parent: string | null; ticked: string[]; onChange: (keys: string[]) => void };

/** A task needs its parent: ticking one ticks those above it, and unticking one unticks those below. */
function Drafts({ tasks, parent, ticked, onChange }: DraftsProps) {
  const agentOf = useAgentLookup();
  const line = (key?: string | null): string[] =>
    key ? [key, ...line(tasks.find((task) => task.clientKey === key)?.parentClientKey)] : [];
  const toggle = (key: string, on: boolean) =>
    onChange(on ? [...new Set([...ticked, ...line(key)])] : ticked.filter((each) => !line(each).includes(key)));
  return tasks
    .filter((task) => task.parentClientKey === parent)
    .map((task) => {
      const assignee = agentOf(task.assigneeAgentId)?.name ?? (task.assigneeUserId && "a person");
      const facts = [assignee ? `For ${assignee}` : "For the backlog", task.priority && `${task.priority} priority`];
      return (
        <div key={task.clientKey}>
          <Checkbox
            label={task.title}
            hint={
              <span className="whitespace-pre-line">{[...facts, task.description].filter(Boolean).join(" · ")}</span>
            }
            checked={ticked.includes(task.clientKey)}
            onChange={({ target }) => toggle(task.clientKey, target.checked)}
          />
          <div className={line(task.clientKey).length < 4 ? "pl-6" : ""}>
            <Drafts {...{ tasks, ticked, onChange }} parent={task.clientKey} />
          </div>
        </div>
      );
    });
}
