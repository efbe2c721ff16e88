import { useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { cache } from "@/api/cache";
import { useCompany } from "@/api/company";
import { useFrames } from "@/api/live";
import type { Activity } from "@/api/types";
import { TaskFeed, type Wanted } from "./feed";

/** The tasks that match, kept fresh from the socket. While a new filter loads, the last answer stays. */
export function useTaskFeed(wanted: Omit<Wanted, "companyId">) {
  const companyId = useCompany().id;
  const key = JSON.stringify({ ...wanted, companyId });
  const feed = useMemo(
    () => new TaskFeed(JSON.parse(key) as Wanted, cache.getQueryData([companyId, "task-feed", key])),
    [companyId, key],
  );
  const snapshot = useSyncExternalStore(feed.subscribe, () => feed.snapshot);
  const [last, setLast] = useState(snapshot.tasks);
  if (snapshot.tasks && snapshot.tasks !== last) setLast(snapshot.tasks);

  // So that coming back from a task shows the list at once.
  useEffect(
    () => () => void cache.setQueryData([companyId, "task-feed", key], feed.snapshot.tasks),
    [companyId, key, feed],
  );

  useFrames((frame) => {
    if (frame.type === "ready") void feed.reload();
    if (frame.type !== "activity.logged") return;
    const entry = frame.payload as Activity;
    const relabels = entry.action === "label.updated" || entry.action === "label.deleted";
    if (snapshot.error || relabels || (wanted.filters.goalId && movesGoals(entry))) void feed.reload();
    else if (entry.issueId) feed.touch(entry.issueId);
    if (entry.issueId && "status" in Object(entry.details.changes)) feed.touchDependants(entry.issueId);
  });

  return { ...snapshot, tasks: snapshot.tasks ?? (snapshot.error ? undefined : last), feed };
}

/** A goal is inherited, so these can change it for tasks that the entry does not name. */
function movesGoals(entry: Activity) {
  const changed = Object.keys(entry.details.changes ?? {});
  return (
    ["goal", "project"].includes(entry.entityType) ||
    ["ownGoalId", "parentId", "projectId"].some((field) => changed.includes(field))
  );
}
