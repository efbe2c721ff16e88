import { Pencil, Trash2 } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useAction } from "@/api/actions";
import { cache, changed } from "@/api/cache";
import { api, ApiError, ok } from "@/api/client";
import { usePersonName } from "@/api/people";
import { useAgentLookup, useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Document } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { CancelButton, Confirm, Dialog } from "@/design/Dialog";
import { Checkbox } from "@/design/Form";
import { Markdown } from "@/design/Markdown";
import { ViewSwitch } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { DocumentForm, type Draft } from "./DocumentForm";
import { History } from "./History";
import { TextDiff } from "./TextDiff";

const ADDRESS = "/api/issues/{issueId}/documents/{key}";

const VIEWS = [
  { value: "read", label: "Document" },
  { value: "history", label: "History" },
];

type Props = {
  issueId: string;
  documentKey: string;
  /** Opens at this one. */ revisionNumber?: number;
  onClose: () => void;
};

export default function DocumentDialog({ issueId, documentKey: key, revisionNumber, onClose }: Props) {
  const params = { path: { issueId, key } };
  const query = useLiveQuery(["document", issueId, key], () => ok(api.GET(ADDRESS, { params })), {
    on: ["issue"],
    about: issueId,
  });
  const [view, setView] = useState(revisionNumber ? "history" : "read");
  // As it was when editing began.
  const [base, setBase] = useState<Document>();
  const [deleting, setDeleting] = useState(false);
  const remove = useAction(() => ok(api.DELETE(ADDRESS, { params })), { done: "Document deleted", onDone: onClose });
  const agentOf = useAgentLookup();
  const personName = usePersonName();

  function show(saved?: Document) {
    if (saved) cache.setQueryData([saved.companyId, "document", issueId, key], saved);
    setBase(undefined);
    setView("read");
  }

  const isGone = query.error instanceof ApiError && query.error.status === 404;
  return (
    <Dialog title={query.data?.title ?? key} onClose={onClose} wide>
      {base ? (
        <Editor base={base} latest={isGone ? undefined : query.data} onDone={show} />
      ) : (
        <Loaded query={query}>
          {(document) => (
            <>
              <div className="mb-3 flex flex-wrap items-center gap-2 border-b pb-3">
                <ViewSwitch label="View" choices={VIEWS} value={view} onChange={setView} />
                <span className="flex flex-1 gap-1 text-xs text-muted max-md:order-last max-md:basis-full">
                  Revision {document.latestRevisionNumber} ·{" "}
                  {agentOf(document.updatedByAgentId)?.name ?? personName(document.updatedByUserId)} ·
                  <Ago time={document.updatedAt} />
                </span>
                <Only least="member">
                  <Button icon={Pencil} className="ml-auto" onClick={() => setBase(document)}>
                    Edit
                  </Button>
                  <IconButton label="Delete document" icon={Trash2} onClick={() => setDeleting(true)} />
                </Only>
              </div>
              {view === "history" ? (
                <History document={document} startAt={revisionNumber} onRestored={show} />
              ) : (
                <DocumentText body={document.body} />
              )}
            </>
          )}
        </Loaded>
      )}
      {deleting && (
        <Confirm
          title="Delete this document?"
          action="Delete"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setDeleting(false)}
        >
          All of its revisions go with it. This cannot be undone.
        </Confirm>
      )}
    </Dialog>
  );
}

function DocumentText({ body }: { body: string }) {
  return body.trim() ? <Markdown document>{body}</Markdown> : <p className="text-muted">This document is empty.</p>;
}

type EditorProps = {
  base: Document;
  /** Absent if it was deleted. */ latest?: Document;
  onDone: (saved?: Document) => void;
};

/** If someone else saves first, what was typed stays, and saving over their revision is a choice of its own. */
function Editor({ base, latest, onDone }: EditorProps) {
  const [refused, setRefused] = useState(false);
  // The revision that the person means to save after.
  const [seen, setSeen] = useState<{ id?: string }>({ id: base.latestRevisionId });
  const params = { path: { issueId: base.issueId, key: base.key } };
  const save = useAction(
    (draft: Draft) => ok(api.PUT(ADDRESS, { params, body: { ...draft, baseRevisionId: seen.id } })),
    { inline: true, onDone },
  );
  const isStale = save.error instanceof ApiError && save.error.status === 409;
  const unseen = refused && latest?.latestRevisionId !== seen.id;

  const conflict = useRef<HTMLDivElement>(null);
  useEffect(() => void conflict.current?.scrollIntoView({ block: "nearest" }), [refused, latest?.latestRevisionId]);

  function onError(error: Error) {
    if (!(error instanceof ApiError && error.status === 409)) return;
    setRefused(true);
    changed(["issue"]);
  }

  return (
    <DocumentForm
      start={base}
      onSave={(draft) => save.mutate(draft, { onError })}
      error={isStale ? null : save.error}
      unsaved={refused}
      buttons={
        <>
          <CancelButton onCancel={() => onDone()} />
          <Button type="submit" look="primary" busy={save.isPending} disabled={unseen}>
            Save
          </Button>
        </>
      }
    >
      {refused && (
        <div ref={conflict} role="alert" className="space-y-2 rounded-md border border-warn p-3">
          <p className="font-medium">
            {latest
              ? `Revision ${latest.latestRevisionNumber} was saved while you were editing. Yours is not saved yet.`
              : "This document was deleted while you were editing. Yours is not saved yet."}
          </p>
          {latest && <TextDiff before={base.body} after={latest.body} />}
          <Checkbox
            label={latest ? "Save mine after it" : "Add it again"}
            hint={latest && "Copy in what you want of these changes first. They also stay in the history."}
            checked={!unseen}
            onChange={({ target }) => setSeen({ id: (target.checked ? latest : base)?.latestRevisionId })}
          />
        </div>
      )}
    </DocumentForm>
  );
}
