import { Check } from "lucide-react";
import { useState } from "react";
import { useMay } from "@/api/rights";
import type { Issue } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form } from "@/design/Form";
import { counted } from "@/lib/format";
import { asOneComment, dropDrafts, isWritten, useDrafts } from "../changes/drafts";
import { isOpen, type State } from "../reviews/gates";
import { VerdictButtons } from "../reviews/VerdictButtons";
import { useUpdate } from "./queries";

/** Where `canDecide` is not known, approving is offered whenever a person is asked. */
export function ReviewButtons({ task, canDecide }: { task: Issue; canDecide?: boolean }) {
  const state = task.executionState as State | null;
  if (!state || !isOpen(state)) return <AcceptButtons task={task} />;
  const mayApprove = canDecide ?? (state.status === "pending" && !task.reviewerAgentId);
  return (
    <VerdictButtons issueId={task.id} identifier={task.identifier} revision={state.revision} mayApprove={mayApprove} />
  );
}

function AcceptButtons({ task }: { task: Issue }) {
  const [asking, setAsking] = useState(false);
  const approve = useUpdate(task);
  const drafts = useDrafts(task.id).filter(isWritten);
  const sendBack = useUpdate(task, { inline: true, onDone: () => dropDrafts(task.id, drafts) });
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={() => setAsking(true)}>Send back</Button>
      <Button look="primary" icon={Check} busy={approve.isPending} onClick={() => approve.mutate({ status: "done" })}>
        Accept
      </Button>
      {asking && (
        <Dialog title={`Send ${task.identifier} back`} onClose={() => setAsking(false)}>
          <Form
            onSubmit={(values) => sendBack.mutate({ status: "todo", ...asOneComment(drafts, values.text("comment")) })}
            error={sendBack.error}
            buttons={
              <Button type="submit" look="primary" busy={sendBack.isPending}>
                Send back
              </Button>
            }
          >
            <Field
              label="What must change?"
              hint={drafts.length > 0 && `This also sends your ${counted(drafts.length, "draft")} on the changes.`}
            >
              <textarea name="comment" required={!drafts.length} className="control field-sizing-content min-h-28!" />
            </Field>
          </Form>
        </Dialog>
      )}
    </>
  );
}
