import { QueryCache, QueryClient, type Query } from "@tanstack/react-query";
import { ApiError } from "./client";

/** The kinds of thing that the activity log tells us about. A query lists those that can change its answer. */
export const TOPICS = [
  "company",
  "agent",
  "approval",
  "goal",
  "project",
  "issue",
  "run",
  "cost",
  "budget",
  "model",
  "label",
  "person",
  "routine",
  "channel",
  "plugin",
  "secret",
  "skill",
  "tool",
  "toolCall",
  "workspace",
] as const;
export type Topic = (typeof TOPICS)[number];

type Meta = {
  on?: readonly Topic[];
  /** Narrows `on` to entries about one issue or one run, by id. */
  about?: string;
};

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: Meta;
  }
}

export const COMPANIES_KEY = ["companies"];

export const cache = new QueryClient({
  queryCache: new QueryCache({
    onError(error, query) {
      const signedOut = error instanceof ApiError && error.status === 401;
      if (signedOut && query.queryKey[0] !== COMPANIES_KEY[0]) void recheckSession();
    },
  }),
  defaultOptions: {
    // Nothing is fetched again by time or by focus: the socket says when something has changed.
    queries: { staleTime: Infinity, retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** The list of companies is also how the app learns whether it is signed in. */
export function recheckSession() {
  return cache.invalidateQueries({ queryKey: COMPANIES_KEY });
}

const SOON_MS = 40;
const AT_MOST_EVERY_MS = 500;

const stale = new Set<Query>();
let timer: ReturnType<typeof setTimeout> | undefined;
let lastFlush = 0;

/** Refetch what depends on these topics. However busy the company, each query is fetched at most twice a second. */
export function changed(topics: readonly Topic[], about?: (string | null)[]) {
  for (const query of cache.getQueryCache().getAll()) {
    const meta = query.meta;
    const concerned = !about || !meta?.about || about.includes(meta.about);
    if (concerned && meta?.on?.some((topic) => topics.includes(topic))) stale.add(query);
  }
  schedule();
}

function schedule() {
  if (stale.size) timer ??= setTimeout(flush, Math.max(SOON_MS, lastFlush + AT_MOST_EVERY_MS - performance.now()));
}

function flush() {
  timer = undefined;
  lastFlush = performance.now();
  // A fetch under way may have read the old state, and cancelling it could starve it, so it goes again afterwards.
  const due = new Set([...stale].filter((query) => query.state.fetchStatus !== "fetching"));
  for (const query of due) stale.delete(query);
  void cache.invalidateQueries({ predicate: (query) => due.has(query) });
  schedule();
}
