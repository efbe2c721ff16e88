import { Section } from "@/design/Page";
import { Ago } from "@/design/Time";
import { Asked } from "./Asked";
import { OpenQuestion } from "./OpenQuestion";
import { payloadOf, type Question } from "./queries";
import { useQuestions } from "./useQuestions";

/** The open ones go at the top of a task's page, and those that are over stay further down. */
export default function TaskQuestions({ issueId, open = false }: { issueId: string; open?: boolean }) {
  const { data, error } = useQuestions(issueId);
  const questions = data?.filter(({ status }) => (status === "pending") === open);
  if (!questions?.length) return open && error && <p className="text-bad">{error.message}</p>;
  return (
    <Section title={open ? "Waiting for an answer" : "Earlier questions"}>
      <ul className="card divide-y">
        {questions.map((question) => (
          <li key={question.id} className="space-y-2 p-3 wrap-anywhere">
            <div>
              <p className="font-medium">{question.headline}</p>
              <p className="text-xs text-muted">
                {question.askerName} asked <Ago time={question.createdAt} />
              </p>
            </div>
            {open ? <OpenQuestion question={question} /> : <Outcome question={question} />}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Outcome({ question }: { question: Question }) {
  const { prompt, detailsMarkdown, target } = payloadOf(question);
  const isAnswered = !["cancelled", "expired"].includes(question.status);
  const saysMore = question.summary || detailsMarkdown || target || (prompt && prompt !== question.headline);
  return (
    <>
      {saysMore && (
        <details className="space-y-2">
          <summary className="w-fit cursor-pointer text-xs text-muted hover:text-ink">Details</summary>
          <Asked question={question} />
        </details>
      )}
      <div className="border-l-2 pl-3">
        <p className="whitespace-pre-line">{question.answer}</p>
        <p className="text-xs text-muted">
          {isAnswered ? `${question.resolverName} answered` : "Ended"} <Ago time={question.resolvedAt!} />
        </p>
      </div>
    </>
  );
}
