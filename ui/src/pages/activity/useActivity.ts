import { useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import { cache } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useFrames } from "@/api/live";
import type { Activity } from "@/api/types";

export type ActivityFilter = Partial<Record<"entityType" | "agentId" | "actorType", string>>;

const PAGE = 100;
const MAX_HEARD = 500;

/** The log, newest first. New entries come whole over the socket, so pages already loaded are not fetched again. */
export function useActivity(filter: ActivityFilter) {
  const companyId = useCompany().id;
  const [heard, setHeard] = useState<Activity[]>([]);
  const query = useInfiniteQuery({
    queryKey: [companyId, "activity", filter],
    queryFn: ({ pageParam: before }) =>
      ok(
        api.GET("/api/companies/{companyId}/activity", {
          params: { path: { companyId }, query: { ...filter, before, limit: PAGE } },
        }),
      ),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page.length === PAGE ? page.at(-1)?.seq : undefined),
    // Nothing keeps it fresh once the page is left.
    gcTime: 0,
  });

  useFrames((frame) => {
    if (frame.type !== "activity.logged") return;
    setHeard((earlier) => [frame.payload as Activity, ...earlier.slice(0, MAX_HEARD)]);
    // A tab left open must not grow without end: now and then it starts again from the newest page.
    if (heard.length >= MAX_HEARD) {
      setHeard([]);
      void cache.resetQueries({ queryKey: [companyId, "activity"] });
    }
  });

  const loaded = query.data?.pages.flat();
  const newest = loaded?.[0]?.seq ?? 0;
  const matches = (entry: Activity) =>
    Object.entries(filter).every(([field, value]) => !value || entry[field as keyof ActivityFilter] === value);
  return { ...query, data: loaded && [...heard.filter((entry) => entry.seq > newest && matches(entry)), ...loaded] };
}
