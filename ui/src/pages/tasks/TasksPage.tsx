import { ListTodo, Plus, SearchX } from "lucide-react";
import { Only } from "@/api/rights";
import { useOpen } from "@/app/commands";
import { Button } from "@/design/Button";
import { Page, ViewSwitch } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { useSettled } from "@/lib/debounce";
import { useUrlState } from "@/lib/url";
import { PRIORITIES, STATUSES } from "@/lib/words";
import { ORDERS, type Filters, type Order } from "./feed";
import { EMPTY, FilterBar, NO_FILTERS } from "./FilterBar";
import { TaskBoard } from "./TaskBoard";
import { TaskList } from "./TaskList";
import { useTaskFeed } from "./useTaskFeed";

const VIEWS = [
  { value: "list", label: "List" },
  { value: "board", label: "Board" },
];

const AT_REST = ["backlog", "done", "cancelled"];

/** The filters that an address sets. A status or a priority that does not exist is left out. */
function filtersIn(url: Filters): Filters {
  const known = (all: string[], list?: string) => all.filter((each) => list?.split(",").includes(each)).join();
  const values = { ...url, status: known(STATUSES, url.status), priority: known(PRIORITIES, url.priority) };
  return Object.fromEntries(Object.entries(values).filter(([name, value]) => value && name in NO_FILTERS));
}

export default function TasksPage() {
  const [url, setUrl] = useUrlState<keyof Filters | "view" | "sortField">();
  const open = useOpen();
  const filters = filtersIn(url);
  const isBoard = url.view === "board";
  const order = (Object.keys(ORDERS).find((each) => each === url.sortField) ??
    (isBoard ? "priority" : "created")) as Order;
  const statuses = STATUSES.filter((status) => filters.status?.includes(status) ?? true);
  const groups = isBoard
    ? [statuses.filter((each) => !AT_REST.includes(each)), statuses.filter((each) => AT_REST.includes(each))]
    : [statuses];
  const q = useSettled(filters.q?.trim() || undefined);
  const { tasks, unfinished, error, feed } = useTaskFeed({
    filters: { ...filters, q },
    order,
    groups: groups.filter((group) => group.length),
  });

  const { projectId, goalId, assigneeAgentId } = filters;
  const defaults = { projectId, goalId, assigneeAgentId: assigneeAgentId === EMPTY ? undefined : assigneeAgentId };
  const newTask = () => open({ kind: "new-task", defaults });

  const nothing = Object.keys(filters).length ? (
    <Empty
      icon={SearchX}
      title="No tasks match"
      action={<Button onClick={() => setUrl(NO_FILTERS)}>Show all</Button>}
    />
  ) : (
    <Empty icon={ListTodo} title="No tasks yet" action={<Button onClick={newTask}>Write the first one</Button>}>
      Give a task to an agent and it starts at once.
    </Empty>
  );

  return (
    <Page
      title="Tasks"
      fill
      actions={
        <>
          <ViewSwitch
            label="View"
            choices={VIEWS}
            value={isBoard ? "board" : "list"}
            onChange={(view) => setUrl({ view: view === "list" ? "" : view })}
          />
          <Only least="member">
            <Button look="primary" icon={Plus} onClick={newTask}>
              New task
            </Button>
          </Only>
        </>
      }
      toolbar={<FilterBar filters={filters} order={order} onChange={setUrl} />}
    >
      {error && tasks && (
        <div role="alert" className="flex items-center justify-between gap-2 border-b px-4 py-1.5 text-bad">
          These tasks may be out of date. {error.message}
          <Button onClick={() => void feed.reload()}>Try again</Button>
        </div>
      )}
      <Loaded query={{ data: tasks, error, refetch: feed.reload }}>
        {(tasks) => {
          if (!tasks.length) return nothing;
          if (isBoard) return <TaskBoard {...{ tasks, statuses, order, unfinished, feed }} />;
          const [next] = error ? [] : unfinished;
          return <TaskList tasks={tasks} loadMore={next ? () => feed.loadMore(next) : undefined} />;
        }}
      </Loaded>
    </Page>
  );
}
