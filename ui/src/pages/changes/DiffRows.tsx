import clsx from "clsx";
import { shownName } from "@/api/people";
import { ChevronRight, MessageSquarePlus } from "lucide-react";
import { lazy, memo, Suspense, useState } from "react";
import { Button } from "@/design/Button";
import { Tokens } from "@/design/Code";
import type { Token } from "@/design/highlight";
import { Avatar } from "@/design/Marks";
import { Ago } from "@/design/Time";
import { counted } from "@/lib/format";
import type { Draft } from "./drafts";
import { ChangeIcon, Path, SecretMark, Size } from "./marks";
import type { ChangedFile, Line } from "./patch";
import { Quote } from "./Quote";
import type { Comment } from "./rows";

// Most diffs have no comment, and it is a sixth of a page's limit.
const Markdown = lazy(async () => ({ default: (await import("@/design/Markdown")).Markdown }));

/** A minified file is one line of any length. */
const MAX_LINE_CHARS = 2000;

const LOOKS = { same: ["", ""], added: ["bg-good/8", "+"], removed: ["bg-bad/8", "−"] };

// A row's own click is heard by the list. The buttons here are for the focus, the keyboard and screen readers.

export function FileHeading({ file, folded, tabIndex }: { file: ChangedFile; folded: boolean; tabIndex: number }) {
  return (
    <button
      type="button"
      data-stop
      tabIndex={tabIndex}
      aria-expanded={!folded}
      className="flex h-9 w-full items-center gap-1.5 border-y bg-frame px-3 text-left font-medium -outline-offset-2!"
    >
      <ChevronRight size={14} className={clsx("shrink-0 text-muted", !folded && "rotate-90")} />
      <ChangeIcon file={file} />
      <Path path={file.path} />
      <SecretMark file={file} />
      {file.hasSecret && (
        <span aria-hidden className="shrink-0 text-xs text-bad">
          Holds a secret
        </span>
      )}
      <span className="min-w-0 flex-1 truncate text-xs font-normal text-muted">
        {file.oldPath && `was ${file.oldPath}`}
      </span>
      <Size {...file} />
    </button>
  );
}

type LineProps = { line: Line; tokens?: Token[]; tabIndex: number };

export const CodeLine = memo(function CodeLine({ line, tokens, tabIndex }: LineProps) {
  const [whole, setWhole] = useState(false);
  const [tint, sign] = LOOKS[line.kind];
  const left = whole ? 0 : line.text.length - MAX_LINE_CHARS;
  const number = "w-(--number) text-right before:content-[attr(data-number)]";
  return (
    <div
      className={clsx(
        "group flex font-mono text-xs leading-5 -outline-offset-1 outline-accent has-focus-visible:outline-2",
        tint,
      )}
    >
      <button
        type="button"
        data-stop
        tabIndex={tabIndex}
        aria-label={line.kind === "removed" ? `Comment on old line ${line.old}` : `Comment on line ${line.new}`}
        className="flex shrink-0 items-start text-muted outline-none! select-none"
      >
        <span data-number={line.old} className={number} />
        <span data-number={line.new} className={number} />
        <span className="relative w-5 text-center">
          <span className="group-hover:invisible">{sign}</span>
          <MessageSquarePlus size={13} className="absolute top-1 left-1 hidden text-accent group-hover:block" />
        </span>
      </button>
      <span className="min-h-5 min-w-0 flex-1 pr-3 wrap-anywhere whitespace-pre-wrap [tab-size:4]">
        {left > 0 ? line.text.slice(0, MAX_LINE_CHARS) : tokens ? <Tokens line={tokens} /> : line.text}
        {left > 0 && (
          <button
            type="button"
            className="ml-2 font-sans text-accent underline"
            onClick={(event) => {
              event.stopPropagation();
              setWhole(true);
            }}
          >
            Show {counted(left, "more character")}
          </button>
        )}
        {line.unended && <span className="ml-3 font-sans text-muted italic select-none">no newline at the end</span>}
      </span>
    </div>
  );
});

type NoteProps = { file: ChangedFile; load?: { error?: string; isPending: boolean }; onLoad: () => void };

/** Why a file shows no lines. */
export function FileNote({ file, load, onLoad }: NoteProps) {
  const changed = file.additions + file.deletions;
  const canLoad = changed > 0 && (!load || load.isPending);
  function why() {
    if (file.binary) return "A binary file, which has no lines to show.";
    if (canLoad) return `${counted(changed, "changed line")}, left out for size.`;
    if (changed) return load?.error ?? "Its changes are too large to show here. Read them in the worktree, with git.";
    if (file.oldPath) return `Renamed from ${file.oldPath}, with the same content.`;
    return file.change === "modified" ? "Only its permissions changed." : "An empty file.";
  }
  return (
    <div className="flex min-h-13 flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2">
      <p className="min-w-0 wrap-anywhere text-muted">{why()}</p>
      {canLoad && (
        <Button busy={load?.isPending} onClick={onLoad}>
          Load this file
        </Button>
      )}
    </div>
  );
}

type CommentProps = { comment: Comment; file: ChangedFile; outdated: boolean };

export function LineComment({ comment, file, outdated }: CommentProps) {
  // Without the patch, or what the line said, there is nothing to compare.
  const fate = file.patch && typeof comment.anchor!.text === "string" ? "has since changed" : "is not shown";
  const author = comment.authorType === "user" ? shownName(comment.authorName) : (comment.authorName ?? "An agent");
  return (
    <article className="max-w-2xl rounded-lg border bg-raised px-3 py-2">
      <header className="mb-1.5 flex items-center gap-1.5">
        <Avatar name={author} />
        <span className="font-medium">{author}</span>
        <span className="flex-1 text-xs text-muted">{outdated && `on a line that ${fate}`}</span>
        <Ago time={comment.createdAt} />
      </header>
      {outdated && <Quote anchor={comment.anchor!} />}
      <Suspense fallback={<p className="wrap-anywhere whitespace-pre-wrap">{comment.body}</p>}>
        <Markdown>{comment.body}</Markdown>
      </Suspense>
    </article>
  );
}

type DraftProps = { draft: Draft; outdated: boolean; onEdit: () => void; onDiscard: () => void };

export function LineDraft({ draft, outdated, onEdit, onDiscard }: DraftProps) {
  return (
    <div
      role="group"
      aria-label="Draft"
      className="max-w-2xl rounded-lg border border-dashed border-edge bg-raised px-3 py-2"
    >
      <div className="flex items-center gap-1">
        <span className="flex-1 text-xs font-medium text-warn">Draft, not sent yet</span>
        <Button look="quiet" onClick={onDiscard}>
          Discard
        </Button>
        <Button look="quiet" onClick={onEdit}>
          Edit
        </Button>
      </div>
      {outdated && <Quote anchor={draft.anchor} />}
      <p className="wrap-anywhere whitespace-pre-wrap">{draft.text}</p>
    </div>
  );
}
