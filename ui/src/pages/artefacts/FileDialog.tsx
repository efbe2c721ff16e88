import { Download, Trash2 } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { usePersonName } from "@/api/people";
import { useAgentLookup } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Attachment } from "@/api/types";
import { buttonClass, IconButton } from "@/design/Button";
import { Confirm, Dialog } from "@/design/Dialog";
import { Loading } from "@/design/States";
import { Ago } from "@/design/Time";
import { NoPreview } from "./content";
import { fileSize, kindOf } from "./files";

const PdfPreview = lazy(() => import("./PdfPreview"));
const TextPreview = lazy(() => import("./TextPreview"));

export default function FileDialog({ file, onClose }: { file: Attachment; onClose: () => void }) {
  const [deleting, setDeleting] = useState(false);
  const params = { path: { attachmentId: file.id } };
  const remove = useAction(() => ok(api.DELETE("/api/attachments/{attachmentId}", { params })), {
    done: "File deleted",
    onDone: onClose,
  });
  const personName = usePersonName();
  const author = useAgentLookup()(file.createdByAgentId)?.name ?? personName(file.createdByUserId);
  const Preview = { image: ImagePreview, pdf: PdfPreview }[kindOf(file) as string] ?? TextPreview;
  return (
    <Dialog title={file.originalFilename} onClose={onClose} wide>
      <div className="mb-3 flex items-center gap-2 border-b pb-3">
        <span className="flex flex-1 flex-wrap gap-x-1 text-xs text-muted">
          {fileSize(file.byteSize)} · {author} · <Ago time={file.createdAt} />
        </span>
        <a href={file.downloadPath} download className={buttonClass()}>
          <Download size={14} />
          Download
        </a>
        <Only least="member">
          <IconButton label="Delete file" icon={Trash2} onClick={() => setDeleting(true)} />
        </Only>
      </div>
      <Suspense fallback={<Loading />}>
        {file.byteSize ? <Preview file={file} /> : <NoPreview>This file is empty.</NoPreview>}
      </Suspense>
      {deleting && (
        <Confirm
          title="Delete this file?"
          action="Delete"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setDeleting(false)}
        >
          This cannot be undone.
        </Confirm>
      )}
    </Dialog>
  );
}

/** As an `<img>`, an SVG runs no script and loads nothing. */
function ImagePreview({ file }: { file: Attachment }) {
  const [failed, setFailed] = useState(false);
  if (failed) return <NoPreview>This image could not be read.</NoPreview>;
  return (
    <img
      src={file.contentPath}
      alt={file.originalFilename}
      className="mx-auto max-w-full rounded-md border bg-white"
      onError={() => setFailed(true)}
    />
  );
}
