import { Link } from "@tanstack/react-router";
import { Check } from "lucide-react";
import { useRef, useState } from "react";
import { useAction } from "@/api/actions";
import { changed } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useMay } from "@/api/rights";
import { Button, buttonClass } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Differences } from "@/domain/Differences";
import { usePaths } from "@/lib/paths";
import { useDraft } from "../task/useDraft";
import { about, type Approval } from "./queries";

const DONE = { approve: "Approved", reject: "Rejected", "request-revision": "Sent back for revision" };

const IF_REJECTED: Partial<Record<Approval["type"], string>> = {
  hire_agent: "The proposed agent is terminated.",
  approve_ceo_strategy: "The tasks under it go to the backlog.",
  budget_override_required: "Work that the budget has stopped stays stopped.",
  call_tool: "The call is not made, and the agent is told.",
};

/** The board's answer to an open request. It is bound to the revision that the person has had in front of them. */
export function Decision({ approval }: { approval: Approval }) {
  const may = useMay();
  const paths = usePaths();
  const [read, setRead] = useState(approval.revision);
  const [note, setNote] = useDraft(`decision:${approval.id}`);
  const [confirming, setConfirming] = useState<"reject" | "terminate">();
  const noteBox = useRef<HTMLTextAreaElement>(null);
  const decide = useAction(
    async (verb: keyof typeof DONE) => {
      const body = { revision: read, decisionNote: note.trim() || null };
      try {
        await ok(api.POST(`/api/approvals/{approvalId}/${verb}`, { ...about(approval.id), body }));
      } finally {
        setConfirming(undefined);
        // After a refusal too: the request has probably changed while the socket was down.
        changed(["approval"]);
      }
      setNote("");
      return verb;
    },
    { inline: true, done: (verb) => DONE[verb] },
  );

  const outOfDate = approval.outOfDate && (
    <p role="status" className="rounded-lg border border-warn px-3 py-2 wrap-anywhere text-warn">
      {approval.outOfDate}
    </p>
  );
  if (!may("admin")) return outOfDate || <p className="text-muted">An admin or an owner decides this.</p>;
  if (read !== approval.revision) {
    const acknowledge = () => {
      setRead(approval.revision);
      setConfirming(undefined);
      decide.reset();
    };
    return (
      <div role="alert" className="flex flex-wrap items-center gap-2 rounded-lg border bg-sunken px-3 py-2">
        <p className="flex-1 basis-56">
          This request changed after you opened it{decide.error && ", so nothing was decided"}. The new version is
          above.
        </p>
        <Button onClick={acknowledge}>I have read it</Button>
      </div>
    );
  }

  function sendBack() {
    if (note.trim()) return decide.mutate("request-revision");
    noteBox.current!.setCustomValidity("Say what must change.");
    noteBox.current!.reportValidity();
  }
  const mayApprove = !approval.needsInstanceOwner || may("instance_owner");
  const terminates = approval.type === "change_org" && Boolean(approval.payload.terminate);
  const doing = decide.isPending && decide.variables;
  return (
    <div className="space-y-2">
      {outOfDate}
      {approval.needsInstanceOwner && !outOfDate && (
        <p className="text-warn">
          This sets what runs on the server’s machine
          {mayApprove ? ", so read it closely." : ", so only an instance owner can approve it."}
        </p>
      )}
      <div className="flex flex-wrap items-center justify-end gap-2">
        <textarea
          ref={noteBox}
          aria-label="Note"
          placeholder="A note for the asker"
          rows={1}
          maxLength={4000}
          className="control field-sizing-content max-h-48 min-w-0 flex-1 basis-64 resize-none"
          value={note}
          onChange={({ target }) => {
            target.setCustomValidity("");
            setNote(target.value);
          }}
        />
        <div className="flex flex-wrap justify-end gap-2">
          <Button look="danger" disabled={decide.isPending} onClick={() => setConfirming("reject")}>
            Reject
          </Button>
          {approval.incidentId ? (
            <Link to={paths.budgets} className={buttonClass()}>
              Another amount
            </Link>
          ) : (
            approval.status === "pending" &&
            approval.type !== "call_tool" && (
              <Button busy={doing === "request-revision"} disabled={decide.isPending} onClick={sendBack}>
                Request revision
              </Button>
            )
          )}
          {mayApprove && !outOfDate && (
            <Button
              look="primary"
              icon={Check}
              busy={doing === "approve"}
              disabled={decide.isPending}
              onClick={() => (terminates ? setConfirming("terminate") : decide.mutate("approve"))}
            >
              Approve
            </Button>
          )}
        </div>
      </div>
      {decide.error && (
        <p role="alert" className="wrap-anywhere text-bad">
          {decide.error.message}
        </p>
      )}
      {confirming === "terminate" && !outOfDate && (
        <Confirm
          title={`Approve “${approval.title}”?`}
          action="Approve and terminate"
          busy={decide.isPending}
          onConfirm={() => decide.mutate("approve")}
          onClose={() => setConfirming(undefined)}
        >
          <p className="mb-3">This cannot be undone. The agent’s runs stop, and its keys stop working.</p>
          <Differences changes={approval.changes} />
        </Confirm>
      )}
      {confirming === "reject" && (
        <Confirm
          title={`Reject “${approval.title}”?`}
          action="Reject it"
          busy={decide.isPending}
          onConfirm={() => decide.mutate("reject")}
          onClose={() => setConfirming(undefined)}
        >
          This cannot be undone. {IF_REJECTED[approval.type]}
        </Confirm>
      )}
    </div>
  );
}
