import { FileQuestion } from "lucide-react";
import { api, ok } from "@/api/client";
import type { Attachment } from "@/api/types";
import { Empty } from "@/design/States";

/** The first `limit` bytes of a file. The rest is never fetched. */
export async function readStart(file: Attachment, limit: number, signal: AbortSignal) {
  const params = { path: { attachmentId: file.id } };
  const stream = await ok(api.GET("/api/attachments/{attachmentId}/content", { params, signal, parseAs: "stream" }));
  const reader = stream!.getReader();
  const bytes = new Uint8Array(Math.min(file.byteSize, limit));
  for (let filled = 0; filled < bytes.length;) {
    const { value } = await reader.read();
    if (!value) throw new Error("The file ended early.");
    bytes.set(value.subarray(0, bytes.length - filled), filled);
    filled += value.length;
  }
  if (file.byteSize > limit) void reader.cancel();
  return bytes;
}

export function NoPreview({ children }: { children: string }) {
  return (
    <Empty icon={FileQuestion} title="No preview">
      {children}
    </Empty>
  );
}
