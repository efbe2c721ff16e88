import { shownName } from "@/api/people";
import type { Activity } from "@/api/types";
import { counted, dollars, rate } from "@/lib/format";
import { wakeReason, words } from "@/lib/words";
import { tally } from "./tally";

/** A thing that a sentence names and that has a page. */
export type Mention = { page: "task" | "agent" | "run" | "approval" | "routine"; id: string; text: string };
export type Sentence = (string | Mention)[];

type Names = {
  agent: (id: string) => string | undefined;
  person: (id: string) => string;
  /** On a task's own timeline, the task need not be named in every line. */
  withinTask?: boolean;
};

type Changes = Record<string, { from: unknown; to: unknown }>;

/** What the server puts in an entry's details. Which fields are there depends on the action. */
type Details = Partial<Record<"name" | "title" | "identifier" | "keyName" | "model" | "action" | "error", string>> &
  Partial<Record<"status" | "costStatus" | "wakeReason" | "agentId" | "agentName", string>> &
  Partial<Record<"branch" | "into" | "workspace" | "kind" | "until", string>> &
  Partial<Record<"budget" | "windowKind" | "amount" | "limit" | "observed", string>> &
  Partial<Record<"role" | "route" | "message" | "address" | "formerName" | "source" | "issueIdentifier", string>> &
  Partial<Record<"on", string>> &
  Partial<Record<"tool" | "access", string>> &
  Partial<Record<"inputMicros" | "outputMicros", number>> &
  Partial<Record<"askedAgentId" | "askedAgentName" | "retryOfRunId", string | null>> &
  Partial<Record<"runs" | "allowance" | "attempt", number>> &
  Partial<Record<"assigneeAgentId" | "assigneeUserId" | "parentId", string | null>> &
  Partial<Record<"costMicros" | "amountMicros" | "limitMicros" | "observedMicros", number>> & {
    changes?: Changes;
    adapterConfigKeys?: string[];
    counts?: Record<string, number>;
    createdAt?: string;
    imported?: boolean;
    withBoard?: boolean;
    isInstanceOwner?: boolean;
  };

const VERBS = new Map([
  ["company.created", "started the company"],
  ["company.deleted", "deleted the company"],
  ["worker.created", "made a token for the worker"],
  ["worker.revoked", "revoked the worker"],
  ["backup.created", "made the backup"],
  ["backup.deleted", "deleted the backup"],
  ["agent.created", "hired"],
  ["agent.hire_created", "proposed hiring"],
  ["agent.approved", "approved hiring"],
  ["approval.created", "asked for approval of"],
  ["approval.approved", "approved"],
  ["approval.rejected", "rejected"],
  ["approval.revision_requested", "asked for a revision of"],
  ["approval.resubmitted", "resubmitted"],
  ["approval.cancelled", "cancelled the request"],
  ["approval.comment_added", "commented on the request"],
  ["approval.linked", "linked a task to the request"],
  ["approval.unlinked", "unlinked a task from the request"],
  ["agent.paused", "paused"],
  ["agent.resumed", "resumed"],
  ["agent.terminated", "terminated"],
  ["agent.deleted", "deleted"],
  ["agent.wake_requested", "woke"],
  ["agent.session_reset", "reset a session of"],
  ["agent.key_created", "made a key for"],
  ["agent.key_revoked", "revoked a key of"],
  ["goal.created", "set the goal"],
  ["goal.deleted", "deleted the goal"],
  ["project.created", "started the project"],
  ["project.deleted", "deleted the project"],
  ["project.paused", "paused the project"],
  ["project.resumed", "resumed the project"],
  ["project.workspace_changed", "changed the workspace of"],
  ["project.workspace_removed", "removed the workspace of"],
  ["issue.merge_approved", "approved merging"],
  ["issue.merge_retried", "tried again to deliver"],
  ["issue.merge_declined", "declined to merge"],
  ["issue.nothing_to_merge", "found nothing to merge in"],
  ["issue.worktree_removed", "cleaned up the worktree of"],
  ["issue.worktree_restored", "restored the worktree of"],
  ["service.starting", "started the dev server of"],
  ["service.stopping", "asked to stop the dev server of"],
  ["issue.review_submitted", "handed in"],
  ["issue.review_approved", "approved"],
  ["issue.review_changes_requested", "requested changes to"],
  ["issue.review_lapsed", "voided the verdicts and checks on an earlier revision of"],
  ["issue.review_checks_waived", "waived the checks of"],
  ["issue.review_stages_waived", "waived the stages of"],
  ["issue.checked_out", "started work on"],
  ["issue.released", "gave back"],
  ["issue.deleted", "deleted"],
  ["issue.comment_added", "commented on"],
  ["issue.comment_deleted", "deleted a comment on"],
  ["label.created", "made the label"],
  ["label.updated", "changed the label"],
  ["label.deleted", "deleted the label"],
  ["secret.created", "stored the secret"],
  ["secret.updated", "changed the secret"],
  ["secret.rotated", "gave a new value to the secret"],
  ["secret.deleted", "deleted the secret"],
  ["secret.used", "was handed the secret"],
  ["routine.created", "added the routine"],
  ["routine.updated", "changed the routine"],
  ["routine.paused", "paused the routine"],
  ["routine.resumed", "resumed the routine"],
  ["routine.archived", "archived the routine"],
  ["routine.deleted", "deleted the routine"],
  ["routine.trigger_created", "added a trigger to the routine"],
  ["routine.trigger_updated", "changed a trigger of the routine"],
  ["routine.trigger_deleted", "removed a trigger of the routine"],
  ["routine.trigger_secret_rotated", "replaced the webhook secret of the routine"],
  ["notification_channel.created", "added the channel"],
  ["notification_channel.updated", "changed the channel"],
  ["notification_channel.deleted", "deleted the channel"],
  ["notification_channel.tested", "tested the channel"],
  ["notification_channel.retried", "sent a message again on the channel"],
  ["notification_channel.secret_rotated", "replaced the signing secret of the channel"],
  ["model_account.created", "added the model account"],
  ["model_account.updated", "changed the model account"],
  ["model_account.deleted", "deleted the model account"],
  ["plugin.installed", "installed the plugin"],
  ["plugin.upgraded", "upgraded the plugin"],
  ["plugin.configured", "changed the settings of the plugin"],
  ["plugin.started", "started the plugin"],
  ["plugin.stopped", "stopped the plugin"],
  ["plugin.deleted", "removed the plugin"],
  ["plugin.job_requested", "asked for a job of the plugin"],
  ["plugin.event_skipped", "skipped an event of the plugin"],
  ["tool_server.created", "added the tool server"],
  ["tool_server.updated", "changed the tool server"],
  ["tool_server.deleted", "deleted the tool server"],
  ["tool_server.refreshed", "refreshed the tools of"],
  ["tool_server.refresh_failed", "could not get the tools of"],
  ["tool_server.tools_accepted", "accepted new tools of"],
  ["tool_call.requested", "called"],
  ["tool_call.repeated", "asked again for its call of"],
  ["tool_call.denied", "was denied the tool"],
  ["tool_call.started", "sent the call of"],
  ["tool_call.succeeded", "got the result of"],
  ["tool_call.failed", "saw the failure of"],
  ["tool_call.unknown", "does not know the outcome of"],
  ["tool_call.rejected", "turned down the call of"],
  ["tool_call.expired", "dropped the undecided call of"],
  ["tool_call.cancelled", "cancelled the call of"],
  ["price.removed", "removed the company's price for"],
  ["skill.created", "added the skill"],
  ["skill.imported", "imported the skill"],
  ["skill.updated", "edited the skill"],
  ["skill.deleted", "deleted the skill"],
  ["agent.skills_changed", "changed the skills of"],
]);

/** Deeds to something that belongs to a task: the words before its name, and those after. */
const TO_A_PART = new Map([
  ["issue.document_saved", ["saved the document", "on"]],
  ["issue.document_restored", ["restored the document", "on"]],
  ["issue.document_deleted", ["deleted the document", "on"]],
  ["issue.question_asked", ["asked", "on"]],
  ["issue.question_accepted", ["accepted", "on"]],
  ["issue.question_rejected", ["declined", "on"]],
  ["issue.question_answered", ["answered", "on"]],
  ["issue.question_cancelled", ["withdrew the question", "on"]],
  ["issue.question_expired", ["ended the question", "on"]],
  ["issue.attachment_added", ["attached", "to"]],
  ["issue.attachment_deleted", ["removed", "from"]],
  ["issue.work_product_added", ["recorded the result", "on"]],
  ["issue.work_product_updated", ["changed the result", "on"]],
  ["issue.work_product_deleted", ["removed the result", "from"]],
]);

const ABOUT_PEOPLE = new Map<string, (details: Details) => string>([
  ["invitation.created", ({ name, role }) => `invited ${name} as ${role}`],
  ["invitation.revoked", ({ name }) => `revoked the invitation of ${name}`],
  ["person.joined", ({ role }) => `joined as ${role}`],
  ["person.role_changed", ({ name, role }) => `changed the role of ${name} to ${role}`],
  ["person.removed", ({ name }) => `removed ${name}`],
  ["person.renamed", ({ formerName }) => `changed their name from ${formerName}`],
  ["person.signed_in", ({ address }) => `signed in from ${address}`],
  ["person.session_revoked", () => "signed a browser out"],
  ["person.password_changed", () => "set a password"],
  ["person.reset_issued", ({ name }) => `made a link that resets the password of ${name}`],
  ["person.password_reset", () => "reset their password"],
  ["person.key_created", ({ keyName }) => `made the key “${keyName}”`],
  ["person.key_revoked", ({ keyName, name }) => `revoked the key “${keyName}” of ${name}`],
  [
    "person.instance_owner_changed",
    ({ name, isInstanceOwner }) => `${isInstanceOwner ? "gave" : "ended"} ${name}'s ownership of the server`,
  ],
]);

const SHORT_TIME = { dateStyle: "medium", timeStyle: "short" } as const;

const grantOf = ({ agentName, tool }: Details) => `the access of ${agentName ?? "every agent"} to ${tool ?? "all"} of`;

/** Deeds with words on both sides of their subject. */
const AROUND = new Map<string, (details: Details) => [string, string]>([
  ["company.imported", ({ counts }) => ["imported the package ", tally(counts) && `, with ${tally(counts)}`]],
  ["approval.expired", () => ["ended the request ", ", which nobody decided in time"]],
  ["project.workspace_set", ({ workspace }) => ["pointed the project ", ` at ${workspace}`]],
  ["issue.branch_created", ({ branch }) => ["gave ", ` the branch ${branch}`]],
  ["issue.branch_pushed", ({ branch }) => ["pushed ", ` as ${branch}`]],
  ["issue.merge_requested", ({ into }) => ["asked for approval to merge ", ` into ${into}`]],
  ["issue.merge_conflicted", ({ into }) => ["found that ", ` conflicts with ${into}`]],
  ["issue.merge_failed", ({ error }) => ["could not deliver ", `: ${error}`]],
  ["issue.branch_left", ({ branch }) => [`left the branch ${branch} behind, as `, " was moved"]],
  ["issue.sent_back", ({ error }) => ["sent ", ` back: ${error}`]],
  ["issue.merged", ({ into }) => ["merged ", ` into ${into}`]],
  ["issue.consult_undone", ({ name }) => [`undid what ${name} changed in `, " while only answering or reviewing"]],
  ["issue.snapshot_failed", ({ error }) => ["could not save the worktree of ", `: ${error}`]],
  ["issue.checks_passed", () => ["saw the checks of ", " pass"]],
  ["issue.checks_failed", () => ["saw the checks of ", " fail"]],
  ["issue.held", () => ["held ", ", because its runs are making no progress"]],
  ["issue.continued", () => ["let ", " go on after runs without progress"]],
  ["issue.stopped", () => ["stopped ", " after runs without progress"]],
  [
    "account.held",
    ({ until }) => ["put the account of ", ` on hold until ${new Date(until!).toLocaleString(undefined, SHORT_TIME)}`],
  ],
  ["account.released", () => ["ended the hold on the account of ", ""]],
  [
    "price.set",
    ({ inputMicros, outputMicros }) => [
      "priced ",
      ` at ${rate(inputMicros!)} in and ${rate(outputMicros!)} out, for a million tokens`,
    ],
  ],
  [
    "cost.corrected",
    ({ costMicros: change, model }) => [
      "corrected a cost of ",
      `${change ? ` ${change > 0 ? "up" : "down"} by ${dollars(Math.abs(change))}` : ""} (${model})`,
    ],
  ],
  [
    "routine.fired",
    ({ status, issueIdentifier, error }) => [
      "fired the routine ",
      error
        ? `, which made no task: ${error}`
        : `, which ${status === "coalesced" ? "joined" : "made"} ${issueIdentifier}`,
    ],
  ],
  ["tool_server.grant_set", (details) => [`set ${grantOf(details)} `, ` to ${details.access}`]],
  ["tool_server.grant_removed", (details) => [`removed ${grantOf(details)} `, ""]],
  ["service.running", () => ["saw the dev server of ", " answer"]],
  ["service.stopped", () => ["saw the dev server of ", " stop"]],
  ["service.failed", ({ error }) => ["saw the dev server of ", ` fail: ${error}`]],
]);

const TROUBLES = new Map([
  ["blocked", "is blocked"],
  ["help", "needs help"],
  ["failed", "keeps failing"],
  ["setup", "cannot run as it is set up"],
]);

const TO_THE_INSTANCE = new Map([
  ["instance.paused", "paused all of Headcount"],
  ["instance.resumed", "resumed all of Headcount"],
  ["instance.retention_changed", "changed how long backups and run logs are kept"],
  ["master_key.rotated", "replaced the master key"],
  ["master_key.lost", "started without the master key of the stored secrets, so each needs a new value"],
  ["master_key.found", "has the lost master key again, so its secrets can be used"],
]);

const OF_A_PLUGIN = new Map<string, (details: Details) => string>([
  ["plugin.running", () => "is running"],
  ["plugin.crashed", ({ error }) => `went down: ${error}`],
  ["plugin.failed", ({ on, error }) => `failed on ${on}: ${error}`],
  ["plugin.recovered", () => "is working again"],
]);

const FIELDS = new Map([
  ["reportsTo", "manager"],
  ["ownerAgentId", "owner"],
  ["leadAgentId", "lead"],
  ["reviewerAgentId", "reviewer"],
  ["projectId", "project"],
  ["ownGoalId", "goal"],
  ["goalIds", "goals"],
  ["parentId", "parent"],
  ["blockedByIssueIds", "blockers"],
  ["adapterType", "runtime"],
  ["runtimeConfig", "run settings"],
  ["maxConcurrentRuns", "limit on runs at once"],
  ["maxRunsWithoutProgress", "limit on runs without progress"],
  ["hiddenAt", "visibility"],
  ["labelIds", "labels"],
  ["env", "variables"],
]);

const lower = (value: unknown) => words(String(value)).toLowerCase();
const list = new Intl.ListFormat("en");

export function sentence(entry: Activity, names: Names): Sentence {
  const details = entry.details as Details;
  const where = (identifier?: string): Sentence =>
    identifier && !names.withinTask ? [" on ", { page: "task", id: identifier, text: identifier }] : [];

  if (entry.action === "request.refused") {
    const caller = entry.actorType === "system" ? "A caller with no valid token" : actor(entry);
    return [caller, ` was refused ${details.route}: ${details.message}`];
  }
  if (entry.action === "person.sign_in_failed")
    return [`A wrong password for ${details.name ?? "an unknown account"} came from ${details.address}`];
  if (ABOUT_PEOPLE.has(entry.action)) return [actor(entry), ` ${ABOUT_PEOPLE.get(entry.action)!(details)}`];
  if (OF_A_PLUGIN.has(entry.action)) return [actor(entry), ` ${OF_A_PLUGIN.get(entry.action)!(details)}`];
  if (entry.entityType === "heartbeat_run") return aboutRun(entry, details, where(details.identifier));
  if (entry.action.endsWith(".escalated")) return aboutTrouble(details, where(details.identifier));
  if (entry.action === "escalation.resolved")
    return [`${details.name}'s escalation`, ...where(details.identifier), " is over"];
  if (entry.action === "escalation.retried")
    return [actor(entry), ` had ${details.name} try again`, ...where(details.identifier)];
  if (entry.entityType === "chain") return aboutChain(entry, details);
  if (entry.action === "cost.reported") return aboutCost(entry, details);
  if (entry.action.startsWith("budget.")) return aboutBudget(entry, details);
  return [actor(entry), " ", ...deed(entry, details, names)];
}

function actor(entry: Activity): string | Mention {
  if (entry.actorType === "agent") return { page: "agent", id: entry.actorId, text: entry.actorName ?? "An agent" };
  if (entry.actorType === "plugin") return `The plugin ${entry.actorName}`;
  return entry.actorType === "user" ? shownName(entry.actorName) : "Headcount";
}

function subjectOf(entry: Activity, details: Details, names: Names): string | Mention {
  const text = details.identifier ?? details.name ?? `“${details.title}”`;
  if (entry.action.endsWith(".deleted")) return text;
  if (entry.entityType === "issue") return names.withinTask ? "this task" : { page: "task", id: text, text };
  if (entry.entityType === "approval") return { page: "approval", id: entry.entityId, text };
  if (entry.entityType === "routine") return { page: "routine", id: entry.entityId, text };
  // A shared folder belongs to no task, and is named for its project.
  if (entry.entityType === "execution_workspace" && entry.issueId) return { page: "task", id: text, text };
  return entry.entityType === "agent" ? { page: "agent", id: entry.entityId, text } : text;
}

function deed(entry: Activity, details: Details, names: Names): Sentence {
  const subject = subjectOf(entry, details, names);
  // Whoever imported a task or a comment did not write it.
  if (details.imported)
    return [entry.action === "issue.comment_added" ? "imported a comment on " : "imported ", subject];
  if (entry.action === "company.set_up") return ["set up what was imported"];
  if (entry.action === "backup.failed") return [`could not make the daily backup. ${details.error}`];
  if (entry.action === "backup.restored")
    return [`was restored from the backup of ${new Date(details.createdAt!).toLocaleString(undefined, SHORT_TIME)}`];
  const verb = VERBS.get(entry.action);
  if (verb) return [`${verb} `, subject];
  const [before, after] = TO_A_PART.get(entry.action) ?? [];
  if (before) return [`${before} “${details.name}”`, ...(names.withinTask ? [] : [` ${after} `, subject])];
  const around = AROUND.get(entry.action)?.(details);
  if (around) return [around[0], subject, around[1]];
  if (TO_THE_INSTANCE.has(entry.action)) return [TO_THE_INSTANCE.get(entry.action)!];
  if (entry.action === "issue.created") {
    const to = assignee(details.assigneeAgentId, details.assigneeUserId, names);
    return ["created ", subject, names.withinTask ? "" : ` “${details.title}”`, ...(to ? [" for ", to] : [])];
  }
  if (details.source === "rollback") return ["rolled back the settings of ", subject];
  const clauses = details.changes ? changes(details, subject, names) : [];
  if (!clauses.length) return [`recorded “${lower(entry.action)}” for `, subject];
  return clauses.flatMap((clause, index) => (index ? [" and ", ...clause] : clause));
}

function assignee(agentId: unknown, userId: unknown, names: Names): string | Mention | undefined {
  if (typeof agentId === "string") return { page: "agent", id: agentId, text: names.agent(agentId) ?? "an agent" };
  return typeof userId === "string" ? names.person(userId).replace(/^The board$/, "the board") : undefined;
}

function changes(details: Details, subject: string | Mention, names: Names): Sentence[] {
  const { status, priority, assigneeAgentId, assigneeUserId, unblockDescriptor, ...rest } = details.changes!;
  const clauses: Sentence[] = [];
  const it = () => (clauses.length ? "it" : subject);
  if (status) clauses.push(["moved ", it(), ` to ${words(String(status.to))}`]);
  if (assigneeAgentId || assigneeUserId) {
    const to = assignee(assigneeAgentId?.to, assigneeUserId?.to, names);
    clauses.push(to ? ["assigned ", it(), " to ", to] : ["unassigned ", it()]);
  }
  if (priority) clauses.push(["gave ", it(), ` ${lower(priority.to)} priority`]);
  const waitsFor = (unblockDescriptor?.to as { action?: string } | null | undefined)?.action;
  if (waitsFor) clauses.push(["said what ", it(), ` waits for: “${waitsFor}”`]);
  const others = Object.keys(rest).filter((field) => field !== "urlKey");
  const fields = others.map((field) => FIELDS.get(field) ?? lower(field));
  if (details.adapterConfigKeys) fields.push("runtime settings");
  if (fields.length) {
    clauses.push(
      clauses.length ? [`changed its ${list.format(fields)}`] : [`changed the ${list.format(fields)} of `, subject],
    );
  }
  return clauses;
}

function aboutRun(entry: Activity, details: Details, where: Sentence): Sentence {
  const agent: Mention = { page: "agent", id: details.agentId!, text: details.agentName! };
  const run: Mention = { page: "run", id: entry.entityId, text: "run" };
  const reason = wakeReason(details.wakeReason, details);
  const why = ` (${reason.charAt(0).toLowerCase()}${reason.slice(1)})`;
  if (details.status === "queued") return [agent, " is queued for a ", run, ...where, why];
  if (details.status === "running") return [agent, " started a ", run, ...where, why];
  const ending = `${["cancelled", "interrupted"].includes(details.status!) ? "was " : ""}${lower(details.status)}`;
  return [agent, "'s ", run, ...where, ` ${ending}`, details.error ? `: ${details.error}` : ""];
}

function aboutTrouble({ name, kind, askedAgentId, askedAgentName, withBoard }: Details, where: Sentence): Sentence {
  const manager: Sentence = askedAgentId ? [{ page: "agent", id: askedAgentId, text: askedAgentName! }] : [];
  const asked = !askedAgentId ? "the board is asked" : withBoard ? " and the board are asked" : " is asked";
  return [`${name} ${TROUBLES.get(kind!)}`, ...where, ", so ", ...manager, asked];
}

function aboutChain(entry: Activity, { identifier, runs, allowance, costMicros }: Details): Sentence {
  const work: Sentence = [
    "work that followed from ",
    identifier ? { page: "task", id: identifier, text: identifier } : "a wake",
  ];
  if (entry.action === "chain.continued")
    return [actor(entry), " allowed the ", ...work, ` ${counted(allowance!, "run")}`];
  if (entry.action === "chain.stopped") return [actor(entry), " stopped the ", ...work];
  const used = ` has used ${runs} of its ${counted(allowance!, "run")} and cost ${dollars(costMicros!)}`;
  return ["The ", ...work, used, entry.action === "chain.held" ? ", so it is held" : ""];
}

function aboutBudget(entry: Activity, details: Details): Sentence {
  const name = details.budget ?? `monthly budget of ${details.name}`;
  // The oldest entries have amounts only as numbers.
  const said = (field: "amount" | "limit" | "observed") => details[field] ?? dollars(details[`${field}Micros`]!);
  const did = (deed: string) => [actor(entry), ` ${deed}`];
  const isCap = details.windowKind === "run";
  if (entry.action.endsWith("_threshold_crossed")) {
    const what = entry.action.includes("soft") ? "warned" : `stopped ${isCap ? "a run" : "work"}`;
    return [`The ${name} ${what} at ${said("observed")} of ${said("limit")}`];
  }
  if (details.action === "override_once")
    return did(`allowed ${isCap ? "one more run" : `${details.amount} more, this once,`} under the ${name}`);
  if (details.action) return did(`chose to ${details.action === "keep_paused" ? "keep" : "raise"} the ${name}`);
  const { amount, amountMicros, isActive, hardStopEnabled: stops, ...rules } = details.changes ?? {};
  if (entry.action === "budget.policy_removed" || /^(0 |\$0\.00$)/.test(said("amount")))
    return did(`removed the ${name}`);
  if (isActive?.to === false) return did(`turned off the ${name}`);
  if (!(amount || amountMicros || isActive)) {
    if (Object.keys(rules).length) return did(`changed the rules of the ${name}`);
    if (stops) return did(`made the ${name} ${stops.to ? "stop work" : "only warn"}`);
  }
  return did(`set the ${name} to ${said("amount")}`);
}

function aboutCost(entry: Activity, details: Details): Sentence {
  const agent: Mention = { page: "agent", id: entry.agentId!, text: details.name! };
  const run: Sentence = entry.runId ? [" in a ", { page: "run", id: entry.runId, text: "run" }] : [];
  if (details.costStatus === "unpriced") return [agent, ` made a call of unknown price to ${details.model}`, ...run];
  const on = details.costStatus === "simulated" ? "of simulated cost" : `on ${details.model}`;
  return [agent, ` spent ${dollars(details.costMicros!)} ${on}`, ...run];
}
