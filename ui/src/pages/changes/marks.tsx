import { FileMinus, FilePen, FilePlus, FileSymlink, KeyRound, type LucideIcon } from "lucide-react";
import { TEXT_TONES, type Tone } from "@/design/Marks";
import { words } from "@/lib/words";
import type { ChangedFile } from "./patch";

const CHANGES: Record<ChangedFile["change"], [LucideIcon, Tone]> = {
  added: [FilePlus, "good"],
  modified: [FilePen, "muted"],
  deleted: [FileMinus, "bad"],
  renamed: [FileSymlink, "accent"],
};

export function ChangeIcon({ file }: { file: ChangedFile }) {
  const [Icon, tone] = CHANGES[file.change];
  return <Icon size={14} role="img" aria-label={words(file.change)} className={`shrink-0 ${TEXT_TONES[tone]}`} />;
}

export function SecretMark({ file }: { file: ChangedFile }) {
  return file.hasSecret && <KeyRound size={14} role="img" aria-label="Holds a secret" className="shrink-0 text-bad" />;
}

export function Size({ additions, deletions, binary }: { additions: number; deletions: number; binary?: boolean }) {
  return (
    <span className="flex shrink-0 gap-1.5 text-xs font-normal tabular-nums">
      {binary && <span className="text-muted">Binary</span>}
      {additions > 0 && <span className="text-good">+{additions.toLocaleString("en-US")}</span>}
      {deletions > 0 && <span className="text-bad">−{deletions.toLocaleString("en-US")}</span>}
    </span>
  );
}

/** When there is too little room, the folders are cut short before the file's name is. */
export function Path({ path }: { path: string }) {
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span title={path} className="flex min-w-0">
      <span className="truncate text-muted">{path.slice(0, cut)}</span>
      <span className="max-w-full shrink-0 truncate">{path.slice(cut)}</span>
    </span>
  );
}
