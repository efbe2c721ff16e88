import { usePersonName } from "@/api/people";
import { useAgentLookup } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Review = Schemas["Review"];
export type State = Schemas["ExecutionState"];
export type Step = Schemas["ReviewStep"];
export type Stage = Schemas["Stage"];
export type Check = Schemas["DoneCheck"];
export type Participant = Schemas["Participant"];

/** What is set on a task or a project itself. */
export type Gates = { executionPolicy: Schemas["ExecutionPolicy"] | null; checks: Check[] };

export const NO_GATES: Gates = { executionPolicy: null, checks: [] };

export function gatesOf({ executionPolicy, checks }: { executionPolicy: unknown; checks: unknown }) {
  return { executionPolicy, checks } as Gates;
}

export function isOpen(state: State | null) {
  return state?.status === "checking" || state?.status === "pending";
}

export function idOf(participant: Participant) {
  return participant.agentId ?? participant.userId ?? "";
}

export function useParticipantName() {
  const agentOf = useAgentLookup();
  const personName = usePersonName();
  return ({ agentId, userId }: Participant) => (agentId ? (agentOf(agentId)?.name ?? "An agent") : personName(userId));
}

/** Without the blank lines that typing a list of files leaves. */
export function tidied({ executionPolicy, checks }: Gates): Gates {
  const files = (check: Check) => check.files?.map((file) => file.trim()).filter(Boolean);
  return { executionPolicy, checks: checks.map((check) => ({ ...check, files: files(check) })) };
}
