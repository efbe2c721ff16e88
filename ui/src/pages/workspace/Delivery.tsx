import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { buttonClass } from "@/design/Button";
import { MergeButtons } from "@/domain/MergeButtons";
import { WithCode } from "@/domain/WithCode";
import { Notice } from "../task/Notice";
import type { Place } from "./branch";

type Props = {
  place: Place;
  /** The commit whose diff is on screen, if one is. */
  shownCommit?: string;
  note?: ReactNode;
  /** Buttons that go before its own. */
  children?: ReactNode;
};

/** How far a finished task's work has come on its way to the parent's branch or the base. */
export function Delivery({ place, shownCommit, note, children }: Props) {
  const { delivery, deliveryDetail, pullRequestUrl } = place;
  if (!delivery) return null;
  const headCommit = (delivery === "awaiting_approval" && shownCommit) || place.headCommit;
  const code = (text: string) => <span className="font-mono text-xs">{text}</span>;
  const into = place.mergesInto ? code(place.mergesInto) : "its parent's branch";
  const message = {
    pending: <>Done, and on its way to {into}. It goes once its subtasks are delivered and no run is in the way.</>,
    awaiting_approval: (
      <>
        Done. Commit {code(headCommit?.slice(0, 7) ?? "")} is ready to be merged into {into}.
      </>
    ),
    conflict: <>It went back to its assignee.</>,
    failed: <>Done, but its work could not be delivered to {into}.</>,
    declined: <>Done, and not merged. Its work stays on its branch.</>,
    merged: <>Done, and merged into {into}.</>,
    pushed: pullRequestUrl ? <>Done, and pushed for a pull request to {into}.</> : <>Done, and its branch is pushed.</>,
    unchanged: <>Done. It changed no file, so there was nothing to merge.</>,
  }[delivery];
  return (
    <Notice
      label="Delivery"
      message={message}
      note={note}
      actions={
        <div className="flex flex-wrap gap-2 empty:hidden">
          {children}
          {pullRequestUrl && /^https?:\/\//.test(pullRequestUrl) && (
            <a href={pullRequestUrl} target="_blank" rel="noopener noreferrer" className={buttonClass()}>
              <ExternalLink size={14} />
              Pull request
            </a>
          )}
          <MergeButtons issueId={place.issueId!} delivery={delivery} headCommit={headCommit} look="primary" />
        </div>
      }
    >
      {deliveryDetail && (
        <p
          className={`wrap-anywhere whitespace-pre-wrap ${delivery === "failed" ? "text-bad" : delivery === "awaiting_approval" ? "text-warn" : "text-muted"}`}
        >
          <WithCode text={deliveryDetail} />
        </p>
      )}
    </Notice>
  );
}
