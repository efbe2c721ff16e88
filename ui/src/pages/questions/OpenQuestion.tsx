import { Asked } from "./Asked";
import { Choose } from "./Choose";
import { Confirm } from "./Confirm";
import type { Question } from "./queries";

/** All of an open question below its headline, with what answers it. */
export function OpenQuestion({ question }: { question: Question }) {
  return (
    <div className="max-w-2xl space-y-2 wrap-anywhere">
      <Asked question={question} />
      {question.kind === "ask_user_questions" ? <Choose question={question} /> : <Confirm question={question} />}
    </div>
  );
}
