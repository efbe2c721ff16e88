import { useId, useState } from "react";
import { Button } from "@/design/Button";
import { Checkbox } from "@/design/Form";
import { WRAPS } from "./Confirm";
import { payloadOf, useReply, type Choice, type Question } from "./queries";

type Answer = { optionIds: string[]; otherText: string };
const NO_ANSWER: Answer = { optionIds: [], otherText: "" };

/** Questions with options. Where there is one, and it takes one option, a tap on the option answers it. */
export function Choose({ question }: { question: Question }) {
  const { questions: choices = [], submitLabel } = payloadOf(question);
  const reply = useReply(question);
  const [answers, setAnswers] = useState(new Map<string, Answer>());
  const [writes, setWrites] = useState(false);
  const busy = reply.isPending || reply.isSuccess;
  const only = choices.length === 1 && choices[0]!.selectionMode === "single" ? choices[0] : undefined;
  const dismiss = (
    <Button look="quiet" busy={false} disabled={busy} onClick={() => reply.mutate({ cancel: null })}>
      Dismiss
    </Button>
  );

  if (only && !writes) {
    const described = only.options.some((option) => option.description);
    return (
      <>
        <Prompt choice={only} headline={question.headline} />
        <div className={described ? "grid gap-2 sm:grid-cols-2" : "flex flex-wrap gap-2"}>
          {only.options.map(({ id, label, description, freeText }) => (
            <Button
              key={id}
              className={`${WRAPS} ${described ? "items-start! justify-start! py-1.5!" : ""}`}
              busy={freeText ? undefined : false}
              disabled={busy}
              onClick={() => {
                if (!freeText) return reply.mutate({ answers: [{ questionId: only.id, optionIds: [id] }] });
                setAnswers(new Map([[only.id, { ...NO_ANSWER, optionIds: [id] }]]));
                setWrites(true);
              }}
            >
              <span>
                {label}
                {description && <span className="block text-xs font-normal text-muted">{description}</span>}
              </span>
            </Button>
          ))}
        </div>
        <div className="-ml-2.5 flex gap-1">
          <Button look="quiet" onClick={() => setWrites(true)}>
            Write an answer
          </Button>
          {dismiss}
        </div>
      </>
    );
  }

  const given = choices.map((choice) => ({ questionId: choice.id, ...(answers.get(choice.id) ?? NO_ANSWER) }));
  const said = given.map(({ optionIds, otherText }) => optionIds.length > 0 || otherText.trim() !== "");
  const isComplete = choices.every((choice, index) => said[index] || !choice.required);
  return (
    <form
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        reply.mutate({ answers: given });
      }}
    >
      {choices.map((choice) => (
        <Options
          key={choice.id}
          choice={choice}
          headline={question.headline}
          answer={answers.get(choice.id) ?? NO_ANSWER}
          focused={writes}
          onChange={(answer) => setAnswers(new Map(answers).set(choice.id, answer))}
        />
      ))}
      <div className="flex flex-wrap gap-2">
        <Button type="submit" look="primary" className={WRAPS} disabled={busy || !isComplete}>
          {submitLabel || "Send answer"}
        </Button>
        {dismiss}
      </div>
    </form>
  );
}

type PromptProps = { choice: Choice; headline: string };

function Prompt({ choice, headline }: PromptProps) {
  return (
    <>
      {choice.prompt !== headline && <p className="font-medium">{choice.prompt}</p>}
      {choice.helpText && <p className="text-xs text-muted">{choice.helpText}</p>}
    </>
  );
}

type OptionsProps = PromptProps & { answer: Answer; focused: boolean; onChange: (answer: Answer) => void };

function Options({ choice, headline, answer, focused, onChange }: OptionsProps) {
  const name = useId();
  const isSingle = choice.selectionMode === "single";
  function pick(id: string, on: boolean) {
    const others = isSingle ? [] : answer.optionIds.filter((each) => each !== id);
    onChange({ ...answer, optionIds: on ? [...others, id] : others });
  }
  return (
    <div role="group" aria-label={choice.prompt}>
      <Prompt choice={choice} headline={headline} />
      {choice.options.map(({ id, label, description }) => (
        <Checkbox
          key={id}
          type={isSingle ? "radio" : "checkbox"}
          name={name}
          label={label}
          hint={description}
          checked={answer.optionIds.includes(id)}
          onChange={({ target }) => pick(id, target.checked)}
        />
      ))}
      <input
        autoFocus={focused}
        className="control mt-1"
        maxLength={4000}
        aria-label="In your own words"
        placeholder={choice.required ? "Or in your own words" : "Or in your own words (optional)"}
        value={answer.otherText}
        onChange={({ target }) => onChange({ ...answer, otherText: target.value })}
      />
    </div>
  );
}
