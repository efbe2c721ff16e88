import { useEffect, useEffectEvent, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useMay } from "@/api/rights";

const MAX_MIB = 100;

async function upload(issueId: string, file: File) {
  if (file.size > MAX_MIB * 2 ** 20) throw new Error(`${file.name} is too large: the limit is ${MAX_MIB} MiB.`);
  const form = new FormData();
  form.append("file", file);
  const request = { params: { path: { issueId } }, body: { file: file.name }, bodySerializer: () => form };
  await ok(api.POST("/api/issues/{issueId}/attachments", request));
}

/** Attaches files to a task: those given to `attach`, and any that are dropped or pasted on the page. */
export function useUploads(issueId: string) {
  const mayAttach = useMay()("member");
  const [waiting, setWaiting] = useState<File[]>([]);
  const [dragging, setDragging] = useState(false);
  const send = useAction((file: File) => upload(issueId, file));

  async function attach(files: File[]) {
    setWaiting((all) => [...all, ...files]);
    for (const file of files) {
      // A refusal is a toast, and does not stop the others.
      await send.mutateAsync(file).catch(() => {});
      setWaiting((all) => all.filter((each) => each !== file));
    }
  }

  const hear = useEffectEvent((event: DragEvent | ClipboardEvent) => {
    const data = event instanceof ClipboardEvent ? event.clipboardData : event.dataTransfer;
    if (!mayAttach || !data?.types.includes("Files")) return;
    const typing = event.target instanceof Element && event.target.closest("input, textarea");
    // Office programs copy a picture of the text along with the text.
    if (event.type === "paste" && typing && data.types.includes("text/plain")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop" || event.type === "paste") void attach([...data.files]);
  });

  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["dragover", "dragleave", "drop", "paste"] as const) {
      document.addEventListener(type, (event) => hear(event), { signal: stop.signal });
    }
    return () => stop.abort();
  }, []);

  return { attach, waiting, dragging };
}
