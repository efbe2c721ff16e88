import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { Paperclip, Trash2 } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { useMay } from "@/api/rights";
import type { Attachment, Run } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Markdown } from "@/design/Markdown";
import { Avatar } from "@/design/Marks";
import { Loaded } from "@/design/States";
import { Ago, Elapsed } from "@/design/Time";
import { ActivityLine } from "@/domain/ActivityLine";
import { AgentLink } from "@/domain/AgentMarks";
import { RunState } from "@/domain/RunMarks";
import { dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { useUrlState } from "@/lib/url";
import { wakeReason } from "@/lib/words";
import { ACCOUNT } from "../account/queries";
import { Quote } from "../changes/Quote";
import type { Comment, useTimeline } from "./useTimeline";

type Props = { timeline: ReturnType<typeof useTimeline>; attachments: Attachment[] };

export function Timeline({ timeline, attachments }: Props) {
  return (
    <Loaded query={timeline}>
      {(moments) => (
        <>
          {timeline.showEarlier && (
            <Button className="mb-3" busy={timeline.loadingEarlier} onClick={timeline.showEarlier}>
              Show earlier
            </Button>
          )}
          <ol className="space-y-2">
            {moments.map(({ entry, comment, run }) => (
              <li key={entry.id}>
                {comment && (
                  <CommentCard
                    comment={comment}
                    files={attachments.filter((file) => file.issueCommentId === comment.id)}
                  />
                )}
                {run && <RunLine run={run} />}
                {!comment && !run && (
                  <div className="flex gap-1.5 px-3 py-0.5">
                    <span className="mx-2 mt-1.75 size-1.25 shrink-0 rounded-full bg-edge" />
                    <ActivityLine entry={entry} within="task" />
                  </div>
                )}
              </li>
            ))}
          </ol>
        </>
      )}
    </Loaded>
  );
}

function RunLine({ run }: { run: Run }) {
  return (
    <Link to={usePaths().run(run.id)} className="flex items-start gap-1.5 rounded-md px-3 py-1.5 hover:bg-hover">
      <Avatar name={run.agentName} />
      <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2.5">
        <span className="font-medium">{run.agentName}'s run</span>
        <RunState run={run} />
        <span className="text-xs wrap-anywhere text-muted tabular-nums">
          {wakeReason(run.contextSnapshot.wakeReason, run)}
          {run.startedAt && " · "}
          {run.startedAt && <Elapsed from={run.startedAt} to={run.finishedAt} />}
          {run.costMicros > 0 && ` · ${dollars(run.costMicros)}`}
        </span>
      </span>
      <span className="flex h-5 items-center">
        <Ago time={run.createdAt} />
      </span>
    </Link>
  );
}

/** An admin deletes any comment, and a member their own. */
function useMayDelete({ authorUserId }: Comment) {
  const may = useMay();
  const ifOwn = may("member") && !may("admin") && Boolean(authorUserId);
  const me = useQuery({ ...ACCOUNT, staleTime: Infinity, enabled: ifOwn }).data;
  return may("admin") || (ifOwn && me?.id === authorUserId);
}

function CommentCard({ comment, files }: { comment: Comment; files: Attachment[] }) {
  const mayDelete = useMayDelete(comment);
  const [url, setUrl] = useUrlState<"comment" | "file">();
  const card = useRef<HTMLElement>(null);
  // A search result leads here.
  const isSought = url.comment === comment.id;
  useEffect(() => {
    if (isSought) card.current?.scrollIntoView({ block: "center" });
  }, [isSought]);
  const [confirming, setConfirming] = useState(false);
  const path = { issueId: comment.issueId, commentId: comment.id };
  const erase = useAction(() => ok(api.DELETE("/api/issues/{issueId}/comments/{commentId}", { params: { path } })), {
    onDone: () => setConfirming(false),
  });
  const author = {
    user: shownName(comment.authorName),
    agent: comment.authorName ?? "An agent",
    plugin: `The plugin ${comment.authorName}`,
    system: "Headcount",
  }[comment.authorType];
  return (
    <article
      ref={card}
      className={clsx("group rounded-lg border bg-raised px-3 pt-1.5 pb-2.5", isSought && "border-accent")}
    >
      <header className="flex min-h-8 items-center gap-1.5">
        {comment.authorAgentId ? (
          <AgentLink id={comment.authorAgentId} name={author} />
        ) : (
          <>
            <Avatar name={author} />
            <span className="font-medium">{author}</span>
          </>
        )}
        <span className="flex-1" />
        {mayDelete && !comment.deletedAt && (
          <IconButton
            label="Delete comment"
            icon={Trash2}
            onClick={() => setConfirming(true)}
            className="group-hover:opacity-100 focus-visible:opacity-100 pointer-fine:opacity-0"
          />
        )}
        <Ago time={comment.createdAt} />
      </header>
      {comment.anchor && (
        <Quote anchor={comment.anchor}>
          {(place) => (
            <Link to="." search={{ view: "changes", comment: comment.id }} className="hover:text-ink hover:underline">
              {place}
            </Link>
          )}
        </Quote>
      )}
      {comment.deletedAt ? (
        <p className="text-muted">This comment was deleted.</p>
      ) : (
        <Markdown>{comment.body}</Markdown>
      )}
      {files.map((file) => (
        <Button
          key={file.id}
          icon={Paperclip}
          className="mt-2 mr-1.5 max-w-60"
          onClick={() => setUrl({ file: file.id })}
        >
          <bdi className="truncate">{file.originalFilename}</bdi>
        </Button>
      ))}
      {confirming && (
        <Confirm
          title="Delete this comment?"
          action="Delete"
          busy={erase.isPending}
          onConfirm={() => erase.mutate()}
          onClose={() => setConfirming(false)}
        >
          Its text is erased for good. An agent that has read it may still remember it.
        </Confirm>
      )}
    </article>
  );
}
