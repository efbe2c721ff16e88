import { Link } from "@tanstack/react-router";
import { FileText } from "lucide-react";
import { lazy, Suspense } from "react";
import { usePaths } from "@/lib/paths";
import { payloadOf, type Question, type Target } from "./queries";

const Markdown = lazy(async () => ({ default: (await import("@/design/Markdown")).Markdown }));

/** What a question says beyond its headline. */
export function Asked({ question }: { question: Question }) {
  const { prompt, detailsMarkdown, target } = payloadOf(question);
  return (
    <>
      {[question.summary, prompt].map(
        (text, index) =>
          text &&
          text !== question.headline && (
            <p key={index} className="whitespace-pre-line">
              {text}
            </p>
          ),
      )}
      {detailsMarkdown && (
        <div tabIndex={0} className="max-h-64 overflow-y-auto border-l-2 pl-3">
          <Suspense>
            <Markdown>{detailsMarkdown}</Markdown>
          </Suspense>
        </div>
      )}
      {target && <About target={target} question={question} />}
    </>
  );
}

function About({ target, question }: { target: Target; question: Question }) {
  const paths = usePaths();
  const name = (target.label ?? target.key) + (target.revisionNumber ? `, revision ${target.revisionNumber}` : "");
  const task = target.issueId && target.issueId !== question.issueId ? target.issueId : question.issueIdentifier;
  return (
    <p className="flex items-center gap-1.5">
      <FileText size={14} className="shrink-0 text-muted" />
      {target.type === "issue_document" ? (
        <Link to={paths.task(task)} search={{ document: target.key }} className="link py-1">
          Read {name}
        </Link>
      ) : target.href && /^https?:\/\//i.test(target.href) ? (
        <a href={target.href} title={target.href} target="_blank" rel="noopener noreferrer nofollow" className="link">
          {name}
        </a>
      ) : (
        name
      )}
    </p>
  );
}
