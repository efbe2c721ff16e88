import type { InboxItem } from "@/api/types";
import { OpenQuestion } from "./OpenQuestion";
import { useQuestions } from "./useQuestions";

export default function InboxQuestion({ item }: { item: InboxItem }) {
  const { data, error } = useQuestions(item.issueId!, "pending");
  const question = data?.find(({ id }) => id === item.interactionId);
  return (
    <div className="min-h-7 min-w-0 basis-full pl-6.5">
      {question ? <OpenQuestion question={question} /> : error && <p className="text-bad">{error.message}</p>}
    </div>
  );
}
