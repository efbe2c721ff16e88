import type { Attachment } from "@/api/types";

export type FileKind = "image" | "pdf" | "table" | "html" | "markdown" | "other";

const KINDS: [FileKind, RegExp, RegExp][] = [
  ["image", /^image\/(png|jpeg|gif|webp|avif|bmp|svg\+xml)$/, /\.(png|jpe?g|gif|webp|avif|bmp)$/i],
  ["pdf", /^application\/pdf$/, /\.pdf$/i],
  ["table", /^text\/(csv|tab-separated-values)$/, /\.[ct]sv$/i],
  ["html", /^text\/html$/, /\.html?$/i],
  ["markdown", /^text\/markdown$/, /\.(md|markdown)$/i],
];

/** The name counts too, since senders often get the type wrong. Any `other` file is shown if it turns out to be text. */
export function kindOf({ contentType, originalFilename }: Attachment): FileKind {
  return KINDS.find(([, type, name]) => type.test(contentType) || name.test(originalFilename))?.[0] ?? "other";
}

export function fileSize(bytes: number) {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes >= 999_950_000) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes < 999_500 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
