import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Checkbox, Field } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { asOneComment, dropDrafts, isWritten, useDrafts } from "../changes/drafts";
import { useDraft } from "../task/useDraft";
import { updateTask } from "../tasks/updateTask";
import { Progress } from "./Progress";

export type Verdict = { issueId: string; identifier: string; /** A revision. */ seen: number; approves: boolean };

export default function VerdictDialog({
  issueId,
  identifier,
  seen,
  approves,
  onClose,
}: Verdict & { onClose: () => void }) {
  const review = useLiveQuery(
    ["review", issueId],
    () => ok(api.GET("/api/issues/{issueId}/review", { params: { path: { issueId } } })),
    { on: ["issue", "run"] },
  );
  const drafts = useDrafts(issueId).filter(isWritten);
  // In the inbox this closes by itself if the work changes and goes back to its checks.
  const [text, setText] = useDraft(`verdict:${issueId}`);
  const state = review.data?.state;
  const latest = Math.max(seen, state?.revision ?? seen);

  async function decide() {
    const comment = text.trim();
    if (approves) await updateTask(issueId, { status: "done", comment: comment || null, revision: latest });
    else {
      await updateTask(issueId, { status: "todo", ...asOneComment(drafts, comment) });
      dropDrafts(issueId, drafts);
    }
    setText("");
  }

  return (
    <FormDialog
      title={approves ? `Approve ${identifier}, revision ${latest}` : `Request changes to ${identifier}`}
      action={approves ? "Approve" : "Request changes"}
      save={decide}
      onClose={onClose}
    >
      <Field
        label={approves ? "Comment" : "What must change?"}
        hint={
          !approves && drafts.length > 0 && `This also sends your ${counted(drafts.length, "draft")} on the changes.`
        }
      >
        <textarea
          value={text}
          onChange={({ target }) => setText(target.value)}
          required={approves ? state?.commentRequired : !drafts.length}
          maxLength={100_000}
          className="control field-sizing-content min-h-20!"
        />
      </Field>
      {approves && latest !== seen && (
        <Checkbox
          key={latest}
          required
          label={`I have looked at revision ${latest}`}
          hint="The work changed after you opened this."
        />
      )}
      <Loaded query={review}>{(loaded) => <Progress review={loaded} />}</Loaded>
    </FormDialog>
  );
}
