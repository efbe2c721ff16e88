import { lazy } from "react";
import type { IssueStatus } from "@/api/types";
import type { Place } from "../workspace/branch";

// Most tasks need neither, and the page is near its limit for a first load.
export const ReviewButtons = lazy(async () => ({ default: (await import("./Review")).ReviewButtons }));
export const Delivery = lazy(async () => ({ default: (await import("../workspace/Delivery")).Delivery }));

/** The server keeps `conflict` until the task is accepted again, but it is old news once the work is handed in. */
export function hasDelivery(place: Place | null, status: IssueStatus): place is Place {
  return Boolean(place?.delivery) && !(place!.delivery === "conflict" && status === "in_review");
}
