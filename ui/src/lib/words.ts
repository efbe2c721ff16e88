import type { Agent, IssueStatus, Priority, Run } from "@/api/types";

const SPECIAL: Record<string, string> = {
  ceo: "CEO",
  cto: "CTO",
  cmo: "CMO",
  cfo: "CFO",
  pm: "Product manager",
  qa: "QA",
  devops: "DevOps",
  todo: "To do",
  pending_approval: "Awaiting approval",
  claude_local: "Claude Code",
  codex_local: "Codex",
  gemini_local: "Gemini CLI",
  opencode_local: "OpenCode",
  pi_local: "Pi",
  hermes_local: "Hermes",
  openclaw_gateway: "OpenClaw",
  acp: "ACP",
  process: "Command",
};

/** Any of the API's values or field names as a person would write it: `in_progress` is "In progress". */
export function words(value: string) {
  const plain = value.replace(/[_.]|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return Object.hasOwn(SPECIAL, value) ? SPECIAL[value]! : plain.charAt(0).toUpperCase() + plain.slice(1);
}

export const STATUSES: IssueStatus[] = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"];
export const PRIORITIES: Priority[] = ["critical", "high", "medium", "low"];
export const ROLES: Agent["role"][] = [
  "general",
  "engineer",
  "designer",
  "researcher",
  "pm",
  "qa",
  "devops",
  "security",
  "ceo",
  "cto",
  "cmo",
  "cfo",
];

const WAKE_REASONS = new Map([
  ["issue_assigned", "Assigned the task"],
  ["external_checkout", "Picked the task up with its key"],
  ["issue_checked_out", "Handed the task by the board"],
  ["issue_status_changed", "Task moved back to its queue"],
  ["issue_reopened_via_comment", "Task reopened"],
  ["issue_continuation_needed", "Carrying on"],
  ["issue_blockers_resolved", "No longer blocked"],
  ["issue_children_completed", "Subtasks finished"],
  ["issue_commented", "New comment"],
  ["issue_comment_mentioned", "Mentioned in a comment"],
  ["issue_review_requested", "Asked to review"],
  ["issue_released", "Task given back"],
  ["issue_blocker_cancelled", "A blocker was cancelled"],
  ["tool_call_ended", "Its tool call ended"],
  ["issue_question_settled", "Its question was settled"],
  ["issue_merge_conflict", "Its work has a merge conflict"],
  ["issue_escalated", "Asked for help"],
  ["missing_issue_comment", "Reminded to report"],
  ["approval_approved", "Its request was approved"],
  ["approval_rejected", "Its request was rejected"],
  ["approval_revision_requested", "Its request was sent back"],
  ["approval_cancelled", "Its request was cancelled"],
  ["approval_expired", "Its request expired"],
  ["approval_commented", "A comment on its request"],
  ["heartbeat_timer", "Its timer"],
  ["on_demand", "Woken on request"],
]);

type Repeat = { attempt?: number; retryOfRunId?: string | null };

/** A retry has the reason of the run that it repeats. A reason that is not ours was typed by whoever woke the agent. */
export function wakeReason(reason: string | null | undefined, { attempt = 1, retryOfRunId }: Repeat) {
  if (attempt > 1) return `Retry, attempt ${attempt}`;
  if (retryOfRunId) return "Retry of an earlier run";
  return WAKE_REASONS.get(reason ?? "on_demand") ?? `Woken on request: ${reason}`;
}

const ADVICE = new Map([
  ["setup_failed", "Correct the agent's settings, test its runtime, then try again."],
  ["auth_failed", "Sign the runtime in again, or replace its key in the agent's settings, then try again."],
  [
    "quota_exhausted",
    "The model account has used its quota. Its agents wait for the reset, or until you lift the hold.",
  ],
  ["rate_limited", "The model provider is limiting this account. Its agents wait, and go on by themselves."],
  ["provider_unavailable", "The model provider is having trouble. Try again shortly."],
  ["limit_reached", "Raise the limit in the agent's settings, or split the task, then try again."],
  ["timeout", "Raise the time limit in the agent's settings, or split the task, then try again."],
  ["process_lost", "Its process disappeared, as after a reboot. Try again."],
]);

/** Runs that were stopped by a pause, by their error code. */
const PAUSES = new Map([
  ["company_paused", "the company"],
  ["project_paused", "the project"],
  ["instance_paused", "Headcount"],
]);

export function afterPause(run: Pick<Run, "errorCode">) {
  const paused = PAUSES.get(run.errorCode ?? "");
  return paused && `Its work goes on, in another run, when ${paused} is resumed.`;
}

export function hasFailed(run: Pick<Run, "status">) {
  return run.status === "failed" || run.status === "timed_out";
}

/** The error code is the same as for an agent that is set up wrongly. */
export function failedInWorkspace(run: Pick<Run, "errorCode" | "error">) {
  return run.errorCode === "setup_failed" && Boolean(run.error?.startsWith("The workspace"));
}

export function failedOnProjectVariable(run: Pick<Run, "errorCode" | "error">) {
  return run.errorCode === "setup_failed" && /^The variable \S+ of the project /.test(run.error ?? "");
}

/** What a person can do about a failed run. */
export function advice(run: Pick<Run, "errorCode" | "error">) {
  if (failedInWorkspace(run)) return "Correct the project's workspace, then try again.";
  if (failedOnProjectVariable(run)) return "Correct the project's variables, then try again.";
  if (run.errorCode === "setup_failed" && /^The variable \S+ of the routine /.test(run.error ?? ""))
    return "Correct the routine's environment variables, then try again.";
  return ADVICE.get(run.errorCode ?? "") ?? "Read its last output, fix the cause, then try again.";
}

/** Values of the API as the choices of a Select or a Picker. */
export function choicesOf(values: readonly string[]) {
  return values.map((value) => ({ value, label: words(value) }));
}

export const SETTING_LABELS = new Map([
  ["command", "Command"],
  ["args", "Arguments"],
  ["cwd", "Working folder"],
  ["env", "Environment variables"],
  ["timeoutSec", "Time limit"],
  ["graceSec", "Time to stop"],
  ["silenceTimeoutSec", "Silence limit"],
  ["extraArgs", "Extra arguments"],
  ["instructionsFilePath", "Instructions file"],
  ["maxTurnsPerRun", "Turns per run"],
  ["dangerouslySkipPermissions", "Act without asking permission"],
  ["dangerouslyBypassApprovalsAndSandbox", "Act outside the sandbox"],
  ["modelReasoningEffort", "Effort"],
  ["search", "Web search"],
  ["bootstrapPromptTemplate", "First prompt template"],
]);
