import { useMay } from "@/api/rights";
import { Asked } from "./Asked";
import { Choose } from "./Choose";
import { Confirm } from "./Confirm";
import type { Question } from "./queries";

/** All of an open question below its headline, with what answers it. */
export function OpenQuestion({ question }: { question: Question }) {
  const mayAnswer = useMay()("member");
  return (
    <div className="max-w-2xl space-y-2 wrap-anywhere">
      <Asked question={question} />
      <fieldset disabled={!mayAnswer} className="min-w-0 space-y-2">
        {question.kind === "ask_user_questions" ? <Choose question={question} /> : <Confirm question={question} />}
      </fieldset>
      {!mayAnswer && <p className="text-xs text-muted">A viewer cannot answer this.</p>}
    </div>
  );
}
