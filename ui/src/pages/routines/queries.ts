import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Routine = Schemas["Routine"];
export type Trigger = Schemas["RoutineTrigger"];
export type Firing = Schemas["RoutineRun"];
export type Variable = Schemas["RoutineVariable"];

export const WHEN_OPEN: Record<Routine["concurrencyPolicy"], string> = {
  coalesce_if_active: "Join it, if the input is the same",
  skip_if_active: "Skip this time",
  always_enqueue: "Make another task",
};

export const WHEN_MISSED: Record<Routine["catchUpPolicy"], string> = {
  skip_missed: "Skip them",
  enqueue_missed_with_cap: "Make up for the last 25",
};

export const SIGNING: Record<NonNullable<Trigger["signingMode"]>, string> = {
  bearer: "Bearer token",
  hmac_sha256: "Signature with a timestamp",
  github_hmac: "GitHub signature",
  none: "No proof",
};

export const choicesIn = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export const about = (routineId: string) => ({ params: { path: { routineId } } });
export const aboutTrigger = (triggerId: string) => ({ params: { path: { triggerId } } });

export function useRoutines() {
  return useLiveQuery(
    ["routines"],
    (path) => allPages((query) => ok(api.GET("/api/companies/{companyId}/routines", { params: { path, query } }))),
    { on: ["routine", "issue"] },
  );
}

export function useRoutine(id: string) {
  return useLiveQuery(["routine", id], () => ok(api.GET("/api/routines/{routineId}", about(id))), {
    on: ["routine", "issue", "agent", "project"],
  });
}

export function triggerInWords({ kind, schedule, signingMode }: Trigger) {
  if (schedule) return `${schedule.inWords} (${schedule.timezone})`;
  return kind === "webhook" ? `Webhook · ${SIGNING[signingMode!]}` : "A call to the API";
}
