import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { words } from "@/lib/words";
import { ACCOUNT } from "../account/queries";
import { about, isWritten, type Approval } from "./queries";

/** What a person can do with an open request of their own. */
export function AskerActions({ approval }: { approval: Approval }) {
  const isMine = useQuery(ACCOUNT).data?.id === approval.requestedByUserId;
  const [dialog, setDialog] = useState<"cancel" | "resubmit">();
  const close = () => setDialog(undefined);
  const cancel = useAction(
    () => ok(api.POST("/api/approvals/{approvalId}/cancel", { ...about(approval.id), body: {} })),
    {
      done: "Cancelled",
      onDone: close,
    },
  );
  if (!isMine) return null;
  return (
    <>
      <Button onClick={() => setDialog("cancel")}>Cancel request</Button>
      {approval.status === "revision_requested" && <Button onClick={() => setDialog("resubmit")}>Resubmit</Button>}
      {dialog === "resubmit" && <ResubmitDialog approval={approval} onClose={close} />}
      {dialog === "cancel" && (
        <Confirm
          title={`Cancel “${approval.title}”?`}
          action="Cancel it"
          busy={cancel.isPending}
          onConfirm={() => cancel.mutate()}
          onClose={close}
        >
          It ends as if it had been rejected. You can ask again.
        </Confirm>
      )}
    </>
  );
}

function ResubmitDialog({ approval, onClose }: { approval: Approval; onClose: () => void }) {
  const texts = Object.entries(isWritten(approval) ? approval.payload : {}).filter(
    (entry): entry is [string, string] => typeof entry[1] === "string",
  );
  function save(values: Values) {
    const edited = Object.fromEntries(texts.map(([name], index) => [name, values.text(`text-${index}`)]));
    const body = texts.length ? { payload: { ...approval.payload, ...edited } } : {};
    return ok(api.POST("/api/approvals/{approvalId}/resubmit", { ...about(approval.id), body }));
  }
  return (
    <FormDialog title={`Resubmit “${approval.title}”`} action="Resubmit" save={save} onClose={onClose}>
      {approval.decisionNote && (
        <p className="wrap-anywhere whitespace-pre-wrap text-muted">You were asked: {approval.decisionNote}</p>
      )}
      {texts.map(([name, text], index) => (
        <Field key={name} label={words(name)}>
          <textarea name={`text-${index}`} className="control" rows={name === "title" ? 1 : 6} defaultValue={text} />
        </Field>
      ))}
      {!texts.length && (
        <p>
          {approval.type === "hire_agent"
            ? "The agent is proposed as it is now, with any changes made on its page."
            : "The same is asked for again. To ask for something else, use headcount approval resubmit --payload."}
        </p>
      )}
    </FormDialog>
  );
}
