import { FilePlus, FileText, Link2, LoaderCircle, Paperclip, Pencil } from "lucide-react";
import { Suspense, useRef, useState } from "react";
import { Only, useMay } from "@/api/rights";
import type { Schemas, WorkProduct } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Section } from "@/design/Page";
import { useUrlState } from "@/lib/url";
import { FileRow, OpenableRow, ProductRow } from "./rows";
import { useUploads } from "./useUploads";
import { DocumentDialog, FileDialog, NewDocumentDialog, ProductDialog } from "./viewers";

const SHOWN_AT_FIRST = 12;

/** A task's documents, work products and files. The one that is open is in the address. */
export function Deliverables({ context }: { context: Schemas["HeartbeatContext"] }) {
  const mayAdd = useMay()("member");
  const { issue, documentSummaries, attachments, workProducts } = context;
  const [url, setUrl] = useUrlState<"document" | "file">();
  const [adding, setAdding] = useState<"document" | "link">();
  const [editing, setEditing] = useState<WorkProduct>();
  const [showAll, setShowAll] = useState(false);
  const { attach, waiting, dragging } = useUploads(issue.id);
  const chooser = useRef<HTMLInputElement>(null);
  const openFile = attachments.find((file) => file.id === url.file);

  const rows = [
    ...documentSummaries.map(({ id, key, title, latestRevisionNumber, updatedAt }) => (
      <OpenableRow
        key={id}
        icon={FileText}
        name={title ?? key}
        fact={`Revision ${latestRevisionNumber}`}
        time={updatedAt}
        onOpen={() => setUrl({ document: key })}
      />
    )),
    ...workProducts.map((product) => (
      <ProductRow
        key={product.id}
        product={product}
        action={
          <Only least="member">
            <IconButton
              label={`Edit ${product.title}`}
              icon={Pencil}
              className="-my-1 -mr-2"
              onClick={() => setEditing(product)}
            />
          </Only>
        }
      />
    )),
    ...attachments
      .toReversed()
      .map((file) => <FileRow key={file.id} file={file} onOpen={() => setUrl({ file: file.id })} />),
  ];
  const shown = showAll ? rows : rows.slice(0, SHOWN_AT_FIRST);

  return (
    <Section title="Deliverables">
      {!rows.length && !mayAdd && <p className="text-muted">None yet.</p>}
      {rows.length > 0 && <ul className="card mb-1.5 divide-y overflow-hidden">{shown}</ul>}
      <div aria-live="polite">
        {waiting[0] && (
          <p className="flex items-center gap-2 py-1.5 text-muted">
            <LoaderCircle size={14} className="shrink-0 animate-spin" />
            <span className="truncate">
              Uploading {waiting.length > 1 ? `${waiting.length} files` : waiting[0].name}…
            </span>
          </p>
        )}
      </div>
      <div className="-ml-2.5 flex flex-wrap gap-x-1">
        {shown.length < rows.length && (
          <Button look="quiet" onClick={() => setShowAll(true)}>
            Show all {rows.length}
          </Button>
        )}
        <Only least="member">
          <Button look="quiet" icon={FilePlus} onClick={() => setAdding("document")}>
            New document
          </Button>
          <Button look="quiet" icon={Paperclip} title="Or drop or paste one" onClick={() => chooser.current?.click()}>
            Attach file
          </Button>
          <Button look="quiet" icon={Link2} onClick={() => setAdding("link")}>
            Add link
          </Button>
        </Only>
      </div>
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          void attach([...target.files!]);
          target.value = "";
        }}
      />
      {dragging && (
        <div className="pointer-events-none fixed inset-2 z-50 flex rounded-lg border-2 border-dashed border-accent bg-veil">
          <p className="float m-auto px-4 py-2 font-medium">Drop to attach to {issue.identifier}</p>
        </div>
      )}
      <Suspense>
        {url.document && (
          <DocumentDialog issueId={issue.id} documentKey={url.document} onClose={() => setUrl({ document: "" })} />
        )}
        {openFile && <FileDialog key={openFile.id} file={openFile} onClose={() => setUrl({ file: "" })} />}
        {adding === "document" && (
          <NewDocumentDialog
            issueId={issue.id}
            takenKeys={documentSummaries.map((each) => each.key)}
            onClose={() => setAdding(undefined)}
          />
        )}
        {adding === "link" && <ProductDialog issueId={issue.id} onClose={() => setAdding(undefined)} />}
        {editing && <ProductDialog issueId={issue.id} product={editing} onClose={() => setEditing(undefined)} />}
      </Suspense>
    </Section>
  );
}
