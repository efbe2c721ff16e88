import clsx from "clsx";
import { ChevronsDownUp, ChevronsUpDown, FileDiff, List, RotateCw } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { cache } from "@/api/cache";
import { useMay } from "@/api/rights";
import { Button, IconButton } from "@/design/Button";
import { useHighlighter } from "@/design/Code";
import { Empty, Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { useUrlState } from "@/lib/url";
import { Answer } from "./Answer";
import { tokensOf } from "./colours";
import { DiffList, type DiffListHandle } from "./DiffList";
import { CodeLine, FileHeading, FileNote, LineComment, LineDraft } from "./DiffRows";
import { dropDrafts, isWritten, placeOf, useDrafts } from "./drafts";
import { FileList } from "./FileList";
import { LineEditor } from "./LineEditor";
import { Size } from "./marks";
import { anchorOf, type Anchor } from "./patch";
import { useDiff, useFiles, useLineComments, type Diff, type Subject } from "./queries";
import { rowsOf, type Row } from "./rows";

type Props = Subject & {
  /** The task's identifier, or its id. */
  reference: string;
  /** What goes above the diff, given the commit that it shows. */
  above?: (headCommit: string | undefined) => ReactNode;
};

/** What a task's branch changes, or what one run did. It fills its page and does its own scrolling. */
export default function Changes({ above, reference, ...subject }: Props) {
  const query = useDiff(subject);
  const refresh = () => void cache.invalidateQueries({ predicate: ({ queryKey }) => queryKey[1] === "diff" });
  const again = <Button onClick={refresh}>Look again</Button>;
  return (
    <>
      {above?.(query.data?.headCommit)}
      {query.error && query.data && (
        <p role="alert" className="border-b px-4 py-1.5 text-xs wrap-anywhere text-bad">
          This may be out of date. {query.error.message}
        </p>
      )}
      <Loaded query={query}>
        {(diff) =>
          diff?.files.length ? (
            <Files {...{ diff, subject, reference }} onRefresh={refresh} />
          ) : diff ? (
            <Empty
              icon={FileDiff}
              title={subject.runId ? "This run changed no file" : "No file has changed"}
              action={again}
            />
          ) : (
            <Empty icon={FileDiff} title="There is no diff">
              Changes are kept only for work in a repository's worktree.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

type FilesProps = { diff: Diff; subject: Subject; reference: string; onRefresh: () => void };

function Files({ diff, subject, reference, onRefresh }: FilesProps) {
  const { files, load, loadOf } = useFiles(subject, diff);
  const comments = useLineComments(subject.issueId).data;
  const highlighter = useHighlighter(files.map((file) => file.path));
  const list = useRef<DiffListHandle>(null);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const mayComment = useMay()("member");
  const [writing, setWriting] = useState<{ anchor: Anchor; lineKey: string }>();
  const [current, setCurrent] = useState<string>();
  // On a narrow screen, the list of files takes the diff's place.
  const [listing, setListing] = useState(false);
  const drafts = useDrafts(subject.issueId, writing?.anchor);
  const keepOutdated = !subject.runId;
  const rows = useMemo(
    () =>
      rowsOf(files, {
        folded,
        comments: comments ?? [],
        keepOutdated,
        drafts: drafts.filter(isWritten),
        writingAt: writing?.anchor,
      }),
    [files, folded, comments, keepOutdated, drafts, writing],
  );

  // A comment on the timeline leads here.
  const [{ comment: sought }] = useUrlState<"comment">();
  const seek = useEffectEvent(() => list.current?.goTo(sought!, "center"));
  const isThere = Boolean(sought && comments);
  useEffect(() => {
    const frame = isThere ? requestAnimationFrame(() => seek()) : 0;
    return () => cancelAnimationFrame(frame);
  }, [isThere]);

  function fold(path: string, shut: boolean) {
    setFolded((paths) => new Set(shut ? [...paths, path] : [...paths].filter((each) => each !== path)));
  }

  function choose(row: Row) {
    if (row.kind === "file") fold(row.file.path, !row.folded);
    if (row.kind === "line" && mayComment)
      setWriting({ anchor: anchorOf(row.file.path, row.line, diff.headCommit), lineKey: row.key });
  }

  function edit(row: Row & { kind: "draft" }) {
    const above = rows.slice(0, rows.indexOf(row)).findLast(({ kind }) => kind === "line" || kind === "file");
    setWriting({ anchor: row.draft.anchor, lineKey: above!.key });
  }

  function open(path: string) {
    flushSync(() => {
      setListing(false);
      fold(path, false);
    });
    list.current?.goTo(`file ${path}`, "start");
  }

  function stopWriting() {
    list.current?.goTo(writing!.lineKey);
    setWriting(undefined);
  }

  function draw(row: Row, tabIndex: number) {
    switch (row.kind) {
      case "file":
        return <FileHeading file={row.file} folded={row.folded} tabIndex={tabIndex} />;
      case "hunk":
        return <p className="truncate bg-sunken px-3 font-mono text-xs leading-7 text-muted">{row.hunk.heading}</p>;
      case "line":
        return <CodeLine line={row.line} tokens={tokensOf(row, highlighter)} tabIndex={tabIndex} />;
      case "note":
        return <FileNote file={row.file} load={loadOf(row.file.path)} onLoad={() => load(row.file.path)} />;
      case "comment":
        return (
          <div className="bg-sunken px-3 py-2">
            <LineComment comment={row.comment} file={row.file} outdated={row.outdated} />
          </div>
        );
      case "draft":
        return (
          <div className="bg-sunken px-3 py-2">
            <LineDraft
              draft={row.draft}
              outdated={row.outdated}
              onEdit={() => edit(row)}
              onDiscard={() => dropDrafts(subject.issueId, [row.draft])}
            />
          </div>
        );
      case "editor":
        return (
          <div className="border-y bg-sunken px-3 py-2">
            <LineEditor
              key={placeOf(row.anchor)}
              issueId={subject.issueId}
              reference={reference}
              anchor={row.anchor}
              outdated={row.outdated}
              onClose={stopWriting}
            />
          </div>
        );
    }
  }

  const allFolded = files.every((file) => folded.has(file.path));
  const leaking = files.filter((file) => file.hasSecret);
  const asked = !subject.runId && comments?.findLast(({ authorType }) => authorType === "user");
  return (
    <>
      {leaking.length > 0 && (
        <p role="alert" className="shrink-0 border-b bg-bad/8 px-4 py-1.5 wrap-anywhere">
          <span className="font-medium text-bad">
            A secret is written in {leaking.length > 1 ? counted(leaking.length, "file") : leaking[0]!.path}.
          </span>{" "}
          It reads [redacted] only here: the real value goes wherever this work is merged.
        </p>
      )}
      {asked && <Answer to={asked} reference={reference} />}
      <div className="flex shrink-0 items-center gap-2 border-b py-1 pr-2 pl-4">
        <span className="font-medium whitespace-nowrap">{counted(diff.fileCount, "file")}</span>
        <Size {...diff} />
        <span className="min-w-0 flex-1 truncate text-xs text-muted">
          {diff.fileCount > files.length
            ? `The first ${files.length.toLocaleString("en-US")} are listed.`
            : mayComment && <span className="max-md:hidden">Click a line to comment on it.</span>}
        </span>
        <IconButton
          label="List the files"
          icon={List}
          aria-pressed={listing}
          className="aria-pressed:bg-hover lg:hidden"
          onClick={() => setListing(!listing)}
        />
        <IconButton
          label={allFolded ? "Unfold all files" : "Fold all files"}
          icon={allFolded ? ChevronsUpDown : ChevronsDownUp}
          onClick={() => setFolded(new Set(allFolded ? [] : files.map((file) => file.path)))}
        />
        <IconButton label="Refresh" icon={RotateCw} onClick={onRefresh} />
      </div>
      <div className="relative flex min-h-0 flex-1">
        <nav
          aria-label="Changed files"
          className={clsx(
            "flex-col bg-page max-lg:absolute max-lg:inset-0 lg:flex lg:w-64 lg:border-r",
            listing ? "flex" : "hidden",
          )}
        >
          <FileList files={files} current={current} onPick={open} />
        </nav>
        <div className={clsx("relative isolate min-w-0 flex-1", listing && "max-lg:invisible")}>
          <DiffList ref={list} rows={rows} draw={draw} onChoose={choose} onReach={setCurrent} />
        </div>
      </div>
    </>
  );
}
