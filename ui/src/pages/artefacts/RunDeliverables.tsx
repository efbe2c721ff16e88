import { FileText, PackageOpen } from "lucide-react";
import { Suspense, useState } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Revision, Schemas } from "@/api/types";
import { Empty } from "@/design/States";
import { FileRow, OpenableRow, ProductRow } from "./rows";
import { DocumentDialog, FileDialog } from "./viewers";

type Made = Schemas["RunArtefacts"];

/** Not narrowed to the run: a person may delete or change what it made. */
export function useMadeBy(runId: string) {
  return useLiveQuery(
    ["made-by", runId],
    () => ok(api.GET("/api/heartbeat-runs/{runId}/artefacts", { params: { path: { runId } } })),
    { on: ["issue"] },
  );
}

export function countOf(made: Made) {
  return made.revisions.length + made.attachments.length + made.workProducts.length;
}

export function RunDeliverables({ made }: { made: Made }) {
  const [revision, setRevision] = useState<Revision>();
  const [fileId, setFileId] = useState<string>();
  const openFile = made.attachments.find((file) => file.id === fileId);
  if (!countOf(made)) {
    return (
      <Empty icon={PackageOpen} title="No deliverables">
        The documents that this run writes, the files it attaches and the links it records show here.
      </Empty>
    );
  }
  return (
    <div className="min-h-0 flex-1 overflow-y-auto p-4">
      <ul aria-label="Deliverables" className="card divide-y overflow-hidden">
        {made.revisions.map((each) => (
          <OpenableRow
            key={each.id}
            icon={FileText}
            name={each.title ?? each.key}
            fact={`Revision ${each.revisionNumber}`}
            time={each.createdAt}
            onOpen={() => setRevision(each)}
          />
        ))}
        {made.workProducts.map((product) => (
          <ProductRow key={product.id} product={product} />
        ))}
        {made.attachments.map((file) => (
          <FileRow key={file.id} file={file} onOpen={() => setFileId(file.id)} />
        ))}
      </ul>
      <Suspense>
        {revision && (
          <DocumentDialog
            issueId={revision.issueId}
            documentKey={revision.key}
            revisionNumber={revision.revisionNumber}
            onClose={() => setRevision(undefined)}
          />
        )}
        {openFile && <FileDialog file={openFile} onClose={() => setFileId(undefined)} />}
      </Suspense>
    </div>
  );
}
