import { Page, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { useShortcuts } from "@/lib/keys";
import { usePaths } from "@/lib/paths";
import { usePathId } from "@/lib/url";
import { Deliverables } from "../artefacts/Deliverables";
import { Composer } from "./Composer";
import { GoalChain } from "./GoalChain";
import { Description, Title } from "./Heading";
import { Properties } from "./Properties";
import { useTaskContext, type Context } from "./queries";
import { Relations } from "./Relations";
import { Standing } from "./Standing";
import { TaskCost } from "./TaskCost";
import { Timeline } from "./Timeline";
import { useTimeline } from "./useTimeline";

export default function TaskPage() {
  const query = useTaskContext(usePathId());
  const task = query.data?.issue;
  return (
    <Page title={task ? `${task.identifier} ${task.title}` : "Task"} up={{ label: "Tasks", to: usePaths().tasks }}>
      <Loaded query={query}>{(context) => <Task context={context} />}</Loaded>
    </Page>
  );
}

function Task({ context }: { context: Context }) {
  const task = context.issue;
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
        <Standing task={task} runs={timeline.runs} />
        <Description task={task} />
      </div>
      <div className="space-y-4 self-start max-lg:border-y max-lg:py-3 lg:sticky lg:top-6 lg:row-span-2">
        <Properties task={task} />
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
