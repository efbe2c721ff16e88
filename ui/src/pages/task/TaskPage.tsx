import { lazy, Suspense } from "react";
import { Page, Section, ViewSwitch } from "@/design/Page";
import { Loaded, Loading } from "@/design/States";
import { useShortcuts } from "@/lib/keys";
import { usePaths } from "@/lib/paths";
import { usePathId, useUrlState } from "@/lib/url";
import { Deliverables } from "../artefacts/Deliverables";
import { Delivery } from "../workspace/Delivery";
import { Composer } from "./Composer";
import { GoalChain } from "./GoalChain";
import { Description, Title } from "./Heading";
import { Properties } from "./Properties";
import { useTaskContext, type Context } from "./queries";
import { Relations } from "./Relations";
import { Review } from "./Review";
import { Standing } from "./Standing";
import { TaskCost } from "./TaskCost";
import { Timeline } from "./Timeline";
import { useTimeline } from "./useTimeline";

const Changes = lazy(() => import("../changes/Changes"));
const TaskWorkspace = lazy(() => import("../workspace/TaskWorkspace"));

const VIEWS = [
  { value: "", label: "Overview" },
  { value: "changes", label: "Changes" },
];

export default function TaskPage() {
  const query = useTaskContext(usePathId());
  const [url, setUrl] = useUrlState<"view" | "comment">();
  const task = query.data?.issue;
  const hasBranch = Boolean(query.data?.currentExecutionWorkspace?.branchName);
  const onChanges = hasBranch && url.view === "changes";
  const views = hasBranch && (
    <ViewSwitch
      label="View"
      choices={VIEWS}
      value={onChanges ? "changes" : ""}
      onChange={(view) => setUrl({ view, comment: "" })}
    />
  );
  return (
    <Page
      title={task ? `${task.identifier} ${task.title}` : "Task"}
      up={{ label: "Tasks", to: usePaths().tasks }}
      actions={views}
      fill={onChanges}
    >
      <Loaded query={query}>
        {(context) => (onChanges ? <TaskChanges context={context} /> : <Task context={context} />)}
      </Loaded>
    </Page>
  );
}

/** The diff, under whatever there is to decide about it. */
function TaskChanges({ context: { issue: task, currentExecutionWorkspace: place } }: { context: Context }) {
  const reference = usePathId();
  const decision = (shownCommit?: string) => (
    <div className="max-h-2/5 shrink-0 space-y-2 overflow-y-auto border-b p-2 empty:hidden">
      {task.status === "in_review" && <Review task={task} />}
      <Delivery place={place!} shownCommit={shownCommit} />
    </div>
  );
  return (
    <Suspense fallback={<Loading />}>
      <Changes issueId={task.id} reference={reference} above={decision} />
    </Suspense>
  );
}

function Task({ context }: { context: Context }) {
  const task = context.issue;
  const place = context.currentExecutionWorkspace;
  const timeline = useTimeline(task.id);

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
        <Standing context={context} runs={timeline.runs} />
        <Description task={task} />
      </div>
      <div className="space-y-4 self-start max-lg:border-y max-lg:py-3 lg:sticky lg:top-6 lg:row-span-2">
        <Properties task={task} />
        <Suspense>{place && <TaskWorkspace place={place} />}</Suspense>
        <TaskCost taskId={task.id} />
      </div>
      <div className="space-y-5">
        <Relations task={task} subtasks={context.children} />
        <Deliverables context={context} />
        <Section title="Timeline">
          <Timeline timeline={timeline} attachments={context.attachments} />
          <Composer task={task} />
        </Section>
      </div>
    </div>
  );
}
