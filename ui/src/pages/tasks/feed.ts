import { api, ok, PAGE_LIMIT } from "@/api/client";
import type { ListedIssue } from "@/api/types";
import { PRIORITIES } from "@/lib/words";

export type Order = "created" | "priority" | "updated";

export type Filters = Partial<
  Record<
    "status" | "priority" | "assigneeAgentId" | "assigneeUserId" | "projectId" | "goalId" | "labelId" | "q",
    string
  >
>;

export type Wanted = {
  companyId: string;
  filters: Filters;
  order: Order;
  /** Sets of statuses that are paged apart, so that a long history cannot crowd out the work in hand. */
  groups: string[][];
};

export type Snapshot = {
  tasks?: ListedIssue[];
  /** The statuses of which the server may have more. */
  unfinished: string[];
  error: Error | null;
};

type Compare = (a: ListedIssue, b: ListedIssue) => number;

const newest: Compare = (a, b) => b.issueNumber - a.issueNumber;
const latest: Compare = (a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt) || newest(a, b);

/** The same orders as the server's. */
export const ORDERS: Record<Order, Compare> = {
  created: newest,
  updated: latest,
  priority: (a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || latest(a, b),
};

const IDS_PER_REQUEST = 100;
const PATCH_EVERY_MS = 250;
// A page starts a little early, in case rows above it have gone and we have not heard yet.
const OVERLAP = 20;

/** A filtered list of tasks, read a page at a time and kept fresh a row at a time. */
export class TaskFeed {
  snapshot: Snapshot;
  private rows = new Map<string, ListedIssue>();
  /** The last row read of each group that has more. */
  private edges = new Map<string[], ListedIssue>();
  private dirty = new Set<string>();
  private paging = new Set<string[]>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private queue = Promise.resolve();
  /** One that has not started yet serves everyone who asks. */
  private nextReload: Promise<void> | undefined;
  private listener: (() => void) | undefined;

  /** `lastSeen` is shown until the first page comes. */
  constructor(
    private wanted: Wanted,
    lastSeen?: ListedIssue[],
  ) {
    this.snapshot = { tasks: lastSeen, unfinished: [], error: null };
  }

  subscribe = (listener: () => void) => {
    this.listener = listener;
    this.nextReload = undefined;
    void this.reload();
    return () => {
      this.listener = undefined;
    };
  };

  /** Reads everything again, as far down as it had been read. */
  reload = () =>
    (this.nextReload ??= this.inTurn(async () => {
      this.nextReload = undefined;
      const rows = new Map<string, ListedIssue>();
      const edges = new Map<string[], ListedIssue>();
      const readGroup = async (group: string[]) => {
        const depth = this.countRead(group);
        for (let offset = 0; offset === 0 || (offset < depth && edges.has(group)); offset += PAGE_LIMIT) {
          await this.readPage(group, offset, rows, edges);
        }
      };
      await Promise.all(this.wanted.groups.map(readGroup));
      this.rows = rows;
      this.edges = edges;
    }));

  /** Reads the next page of the group that has this status. */
  loadMore = (status: string) => {
    const group = [...this.edges.keys()].find((each) => each.includes(status));
    if (!group || this.paging.has(group)) return;
    this.paging.add(group);
    void this.inTurn(() =>
      this.readPage(group, Math.max(this.countRead(group) - OVERLAP, 0), this.rows, this.edges).finally(() =>
        this.paging.delete(group),
      ),
    );
  };

  /** Something has happened to this task. However busy the company, rows are asked for a few times a second. */
  touch(id: string) {
    this.dirty.add(id);
    this.timer ??= setTimeout(async () => {
      await this.refresh([...this.dirty]);
      this.timer = undefined;
      for (const waiting of this.dirty) this.touch(waiting);
    }, PATCH_EVERY_MS);
  }

  /** A task has changed status, which those that wait for it show. */
  touchDependants(id: string) {
    for (const task of this.rows.values())
      if (task.blockedBy?.some((blocker) => blocker.id === id)) this.touch(task.id);
  }

  /** Asks for these tasks through the filters: one that does not come back no longer belongs. */
  refresh(ids: string[]) {
    for (const id of ids) this.dirty.delete(id);
    return this.inTurn(async () => {
      for (let start = 0; start < ids.length; start += IDS_PER_REQUEST) {
        const some = ids.slice(start, start + IDS_PER_REQUEST);
        const found = await this.fetch({ ids: some.join() });
        for (const id of some) this.rows.delete(id);
        for (const task of found) this.rows.set(task.id, task);
      }
    });
  }

  /** One step at a time, so that an older answer never overwrites a newer one. */
  private inTurn(step: () => Promise<void>) {
    return (this.queue = this.queue.then(async () => {
      if (!this.listener) return;
      try {
        await step();
        const tasks = [...this.rows.values()].sort(ORDERS[this.wanted.order]);
        this.snapshot = { tasks, unfinished: [...this.edges.keys()].flat(), error: null };
      } catch (error) {
        this.snapshot = { ...this.snapshot, error: error as Error };
      }
      this.listener?.();
    }));
  }

  /** How many rows the server has before the group's next page. */
  private countRead(group: string[]) {
    const edge = this.edges.get(group);
    const compare = ORDERS[this.wanted.order];
    const read = (task: ListedIssue) => group.includes(task.status) && (!edge || compare(task, edge) <= 0);
    return [...this.rows.values()].filter(read).length;
  }

  private async readPage(group: string[], offset: number, rows: typeof this.rows, edges: typeof this.edges) {
    const page = await this.fetch({ status: group.join(), offset });
    for (const task of page) rows.set(task.id, task);
    if (page.length === PAGE_LIMIT) edges.set(group, page.at(-1)!);
    else edges.delete(group);
  }

  private fetch(narrower: { ids?: string; status?: string; offset?: number }) {
    const { companyId, filters, order } = this.wanted;
    const query = {
      ...filters,
      ...narrower,
      sortField: order,
      limit: PAGE_LIMIT,
      includeCost: true,
      includeBlockedBy: true,
    };
    return ok(api.GET("/api/companies/{companyId}/issues", { params: { path: { companyId }, query } }));
  }
}
