import {
  ArrowUpRight,
  File,
  FileCode,
  FileText,
  GitBranch,
  GitCommitHorizontal,
  GitPullRequest,
  Globe,
  Image,
  Package,
  Table,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Attachment, WorkProduct } from "@/api/types";
import { Badge, type Tone } from "@/design/Marks";
import { Ago } from "@/design/Time";
import { words } from "@/lib/words";
import { fileSize, kindOf, type FileKind } from "./files";

const FILE_ICONS: Record<FileKind, LucideIcon> = {
  image: Image,
  pdf: FileText,
  table: Table,
  html: FileCode,
  markdown: FileText,
  other: File,
};

const PRODUCTS: Record<WorkProduct["type"], [LucideIcon, string]> = {
  pull_request: [GitPullRequest, "Pull request"],
  branch: [GitBranch, "Branch"],
  commit: [GitCommitHorizontal, "Commit"],
  preview_url: [Globe, "Preview"],
  runtime_service: [Globe, "Service"],
  document: [FileText, "Document"],
  artifact: [Package, "Other"],
};

export const PRODUCT_TYPES = Object.entries(PRODUCTS).map(([value, [, label]]) => ({ value, label }));

export const PRODUCT_TONES: Record<WorkProduct["status"], Tone> = {
  draft: "muted",
  active: "accent",
  ready_for_review: "warn",
  changes_requested: "warn",
  approved: "good",
  merged: "good",
  closed: "muted",
  failed: "bad",
  archived: "muted",
};

type RowProps = { icon: LucideIcon; name: string; fact: string; time: string; onOpen: () => void };

export function OpenableRow({ icon: Icon, name, fact, time, onOpen }: RowProps) {
  return (
    <li>
      <button type="button" className="row w-full text-left hover:bg-hover" onClick={onOpen}>
        <Icon size={15} className="shrink-0 text-muted" />
        <bdi className="truncate font-medium">{name}</bdi>{" "}
        <span className="mr-auto shrink-0 text-xs text-muted">{fact}</span> <Ago time={time} />
      </button>
    </li>
  );
}

export function FileRow({ file, onOpen }: { file: Attachment; onOpen: () => void }) {
  const [icon, fact] = [FILE_ICONS[kindOf(file)], fileSize(file.byteSize)];
  return <OpenableRow icon={icon} name={file.originalFilename} fact={fact} time={file.createdAt} onOpen={onOpen} />;
}

export function ProductRow({ product, action }: { product: WorkProduct; action?: ReactNode }) {
  const [Icon, kind] = PRODUCTS[product.type];
  const host = product.url && URL.canParse(product.url) && new URL(product.url).host;
  return (
    <li className="row">
      <Icon size={15} className="shrink-0 text-muted" />
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2.5">
          {product.url ? (
            <a href={product.url} target="_blank" rel="noopener noreferrer" className="link flex min-w-0 items-center">
              <span className="truncate">{product.title}</span>
              <ArrowUpRight size={13} className="ml-0.5 shrink-0 text-muted" />
            </a>
          ) : (
            <span className="truncate font-medium">{product.title}</span>
          )}
          <span className="truncate text-xs text-muted">
            {[product.type !== "artifact" && kind, host].filter(Boolean).join(" · ")}
          </span>
        </div>
        {product.summary && <p className="line-clamp-2 text-xs wrap-anywhere text-muted">{product.summary}</p>}
      </div>
      <Badge tone={PRODUCT_TONES[product.status]}>{words(product.status)}</Badge>
      {action}
    </li>
  );
}
