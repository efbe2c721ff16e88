import { lazy, Suspense } from "react";
import { Only } from "@/api/rights";
import { Section } from "@/design/Page";
import { useShortcuts } from "@/lib/keys";
import { Deliverables } from "../artefacts/Deliverables";
import { Billing } from "./Billing";
import { Composer } from "./Composer";
import { GoalChain } from "./GoalChain";
import { Description, Title } from "./Heading";
import { Properties } from "./Properties";
import type { Context } from "./queries";
import { Relations } from "./Relations";
import { Standing } from "./Standing";
import { TaskCost } from "./TaskCost";
import { Timeline } from "./Timeline";
import { useTimeline } from "./useTimeline";

const ApprovalList = lazy(() => import("../approvals/ApprovalList"));
const TaskQuestions = lazy(() => import("../questions/TaskQuestions"));
const ReviewPanel = lazy(() => import("../reviews/ReviewPanel"));
const TaskWorkspace = lazy(() => import("../workspace/TaskWorkspace"));

export default function Overview({ context }: { context: Context }) {
  const task = context.issue;
  const place = context.currentExecutionWorkspace;
  const timeline = useTimeline(task.id);

  const { review } = timeline;
  const isGated = review && Boolean(review.state ?? review.policy ?? review.checks.length);

  // Each control declares its own key.
  useShortcuts((key, event) => {
    const control = /^[a-z]$/.test(key) && document.querySelector<HTMLElement>(`main [aria-keyshortcuts=${key}]`);
    if (!control) return;
    event.preventDefault();
    control.focus();
    control.click();
  });

  return (
    <div className="grid grid-cols-1 gap-x-10 gap-y-5 lg:grid-cols-[minmax(0,1fr)_17rem] lg:grid-rows-[auto_1fr]">
      <div className="space-y-3">
        <div>
          <GoalChain context={context} />
          <Title task={task} />
        </div>
        {timeline.why ? (
          <Standing context={context} why={timeline.why} runs={timeline.runs} canDecide={review?.canDecide} />
        ) : (
          // Its place is kept, so that the page does not jump when it arrives.
          !timeline.error && <div className="h-14 rounded-lg border bg-sunken" />
        )}
        <Suspense>{context.interactionCount > 0 && <TaskQuestions issueId={task.id} open />}</Suspense>
        <Description task={task} />
      </div>
      <div className="space-y-4 self-start max-lg:border-y max-lg:py-3 lg:sticky lg:top-6 lg:row-span-2">
        <Properties task={task} />
        <Suspense>{place && <TaskWorkspace place={place} />}</Suspense>
        <div className="space-y-1">
          <TaskCost taskId={task.id} />
          <Billing task={task} budgets={timeline.budgets} />
        </div>
      </div>
      <div className="space-y-5">
        <Suspense>{isGated && <ReviewPanel task={task} review={review} />}</Suspense>
        <Relations task={task} subtasks={context.children} />
        {timeline.approvals.length > 0 && (
          <Section title="Approvals">
            <Suspense>
              <ApprovalList approvals={timeline.approvals} />
            </Suspense>
          </Section>
        )}
        <Deliverables context={context} />
        <Suspense>{context.interactionCount > 0 && <TaskQuestions issueId={task.id} />}</Suspense>
        <Section title="Timeline">
          <Timeline timeline={timeline} attachments={context.attachments} />
          <Only least="member">
            <Composer task={task} />
          </Only>
        </Section>
      </div>
    </div>
  );
}
