import { lazy, Suspense, useEffect } from "react";
import { Page, ViewSwitch } from "@/design/Page";
import { Loaded, Loading } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { usePathId, useUrlState } from "@/lib/url";
import { Delivery, hasDelivery, ReviewButtons } from "./decisions";
import { Notice } from "./Notice";
import { useTaskContext, type Context } from "./queries";

// Together the two views would be over the limit for a first load.
const fetchOverview = () => import("./Overview");
const Overview = lazy(fetchOverview);
const Changes = lazy(() => import("../changes/Changes"));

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
  const wantsOverview = url.view !== "changes";
  // Beside the task's data, not after it. If this fails, rendering it says so.
  useEffect(() => void (wantsOverview && fetchOverview().catch(() => {})), [wantsOverview]);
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
        {(context) => (
          <Suspense fallback={<Loading />}>
            {onChanges ? <TaskChanges context={context} /> : <Overview context={context} />}
          </Suspense>
        )}
      </Loaded>
    </Page>
  );
}

function aboutReview({ executionState: state, reviewerAgentId }: Context["issue"]) {
  if (state?.status === "checking") return "Its checks come first.";
  const files = (state?.status === "pending" ? state.changedCheckFiles : []) as string[];
  const warning = files.length ? ` It changes files that its checks run: ${files.join(", ")}` : "";
  return (reviewerAgentId ? "An agent is asked to review this." : "It is ready for your review.") + warning;
}

/** The diff, under whatever there is to decide about it. */
function TaskChanges({ context: { issue: task, currentExecutionWorkspace: place } }: { context: Context }) {
  const reference = usePathId();
  const decision = (shownCommit?: string) => (
    <div className="max-h-2/5 shrink-0 space-y-2 overflow-y-auto border-b p-2 empty:hidden">
      <Suspense>
        {task.status === "in_review" && (
          <Notice label="Review" message={aboutReview(task)} actions={<ReviewButtons task={task} />} />
        )}
        {hasDelivery(place, task.status) && <Delivery place={place} shownCommit={shownCommit} />}
      </Suspense>
    </div>
  );
  return <Changes issueId={task.id} reference={reference} above={decision} />;
}
