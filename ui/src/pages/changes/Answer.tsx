import { Link } from "@tanstack/react-router";
import { usePaths } from "@/lib/paths";
import { useTimeline } from "../task/useTimeline";
import type { Comment } from "./rows";

/** An agent replies to a comment on a line in the timeline, which cannot be seen from here. */
export function Answer({ to: asked, reference }: { to: Comment; reference: string }) {
  const paths = usePaths();
  const { data: moments, runs } = useTimeline(asked.issueId);
  const answer = moments?.findLast(
    ({ comment }) => comment?.authorType === "agent" && !comment.deletedAt && comment.createdAt > asked.createdAt,
  )?.comment;
  const run = runs.find(({ startedAt, finishedAt }) => startedAt && startedAt >= asked.createdAt && !finishedAt);
  if (!answer && !run) return null;
  const doing = run?.mode === "work" ? "is working on your comment" : "is answering";
  return (
    <p role="status" className="shrink-0 border-b px-4 py-1.5 text-xs wrap-anywhere">
      {answer ? `${answer.authorName ?? "An agent"} has answered.` : `${run!.agentName} ${doing}.`}{" "}
      <Link to={paths.task(reference)} className="text-accent underline">
        See the timeline
      </Link>
    </p>
  );
}
