import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import type { Priority, Schemas } from "@/api/types";

export type Question = Schemas["Interaction"];

// A payload's shape depends on its kind, so the API describes it only as an object.
export type Option = { id: string; label: string; description: string | null; freeText?: boolean };
export type Choice = {
  id: string;
  prompt: string;
  helpText: string | null;
  selectionMode: "single" | "multi";
  required: boolean;
  options: Option[];
};
export type Draft = {
  clientKey: string;
  parentClientKey: string | null;
  title: string;
  description: string | null;
  priority: Priority | null;
  assigneeAgentId: string | null;
  assigneeUserId: string | null;
};
export type Target = { type: string; key: string; revisionNumber: number | null } & Partial<
  Record<"issueId" | "label" | "href", string | null>
>;
type Words = "prompt" | "detailsMarkdown" | "acceptLabel" | "rejectLabel" | "rejectReasonLabel" | "submitLabel";
export type Payload = Partial<
  Record<Words | "declineReasonPlaceholder", string | null> & {
    rejectRequiresReason: boolean;
    allowDeclineReason: boolean;
    target: Target | null;
    options: Option[];
    defaultSelectedOptionIds: string[];
    minSelected: number;
    maxSelected: number | null;
    questions: Choice[];
    tasks: Draft[];
  }
>;

export const payloadOf = (question: Question) => question.payload as Payload;

type Reply =
  | { accept: Schemas["InteractionAcceptance"] }
  | { answers: Schemas["InteractionAnswer"][] }
  | { reject: string | null }
  | { cancel: string | null };

export function useReply(question: Question) {
  const params = { path: { issueId: question.issueId, interactionId: question.id } };
  const at = "/api/issues/{issueId}/interactions/{interactionId}";
  return useAction(
    (reply: Reply) => {
      if ("accept" in reply) return ok(api.POST(`${at}/accept`, { params, body: reply.accept }));
      if ("answers" in reply) return ok(api.POST(`${at}/respond`, { params, body: reply }));
      if ("reject" in reply) return ok(api.POST(`${at}/reject`, { params, body: { reason: reply.reject } }));
      return ok(api.POST(`${at}/cancel`, { params, body: { reason: reply.cancel } }));
    },
    { done: ({ status, askerName }) => (status === "cancelled" ? "Question dismissed" : `Answered ${askerName}`) },
  );
}
