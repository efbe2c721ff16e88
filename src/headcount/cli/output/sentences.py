"""An entry of the activity log as a sentence."""

from collections.abc import Iterator

from headcount.base.actor import OWNER_ID
from headcount.base.money import format_dollars, format_rate
from headcount.cli.client.api import Json
from headcount.cli.client.directory import Directory, Noun
from headcount.cli.client.matching import short_id
from headcount.cli.output.routines import firing_result
from headcount.cli.output.words import TROUBLES, counted, listed, moment, spoken, wake_reason

_DEEDS = {
    "invitation.created": "invited {name} as {role}",
    "invitation.revoked": "revoked the invitation of {name}",
    "person.joined": "joined as {role}",
    "person.role_changed": "changed the role of {name} to {role}",
    "person.removed": "removed {name}",
    "person.renamed": "changed their name from {formerName}",
    "person.signed_in": "signed in from {address}",
    "person.session_revoked": "signed a browser out",
    "person.password_changed": "set a password",
    "person.reset_issued": "made a link that resets the password of {name}",
    "person.password_reset": "reset their password",
    "person.key_created": 'made the key "{keyName}"',
    "person.key_revoked": 'revoked the key "{keyName}" of {name}',
    "company.imported": "imported the package {name}",
    "company.set_up": "set up what was imported",
    "company.created": "started the company {name}",
    "company.deleted": "deleted the company {name}",
    "worker.created": "made a token for the worker {name} of the pool {pool}",
    "worker.revoked": "revoked the worker {name}",
    "backup.created": "made the backup {name}",
    "backup.deleted": "deleted the backup {name}",
    "backup.failed": "could not make the daily backup. {error}",
    "backup.restored": "was restored from the backup of {createdAt}",
    "instance.retention_changed": "changed how long backups and run logs are kept",
    "agent.created": "hired {name}",
    "agent.hire_created": "proposed hiring {name}",
    "agent.approved": "approved hiring {name}",
    "approval.created": 'asked for approval of "{title}"',
    "approval.approved": 'approved "{title}"',
    "approval.rejected": 'rejected "{title}"',
    "approval.revision_requested": 'asked for a revision of "{title}"',
    "approval.resubmitted": 'resubmitted "{title}"',
    "approval.cancelled": 'cancelled the request "{title}"',
    "approval.expired": 'ended the request "{title}", which nobody decided in time',
    "approval.comment_added": 'commented on the request "{title}"',
    "agent.paused": "paused {name}",
    "agent.resumed": "resumed {name}",
    "agent.terminated": "terminated {name}",
    "agent.deleted": "deleted the agent {name}",
    "agent.wake_requested": "woke {name}",
    "agent.session_reset": "reset a session of {name}",
    "agent.key_created": 'made the key "{keyName}" for {name}',
    "agent.key_revoked": 'revoked the key "{keyName}" of {name}',
    "goal.created": 'set the goal "{title}"',
    "goal.deleted": 'deleted the goal "{title}"',
    "project.created": "started the project {name}",
    "project.deleted": "deleted the project {name}",
    "project.paused": "paused the project {name}",
    "project.resumed": "resumed the project {name}",
    "instance.paused": "paused all of Headcount",
    "instance.resumed": "resumed all of Headcount",
    "account.released": "ended the hold on the account of {name}",
    "issue.held": "held {identifier}, because its runs are making no progress",
    "issue.continued": "let {identifier} go on after runs without progress",
    "issue.stopped": "stopped {identifier} after runs without progress",
    "issue.checked_out": "checked out {identifier}",
    "issue.released": "released {identifier}",
    "issue.deleted": 'deleted {identifier} "{title}"',
    "issue.comment_added": "commented on {identifier}",
    "issue.comment_deleted": "deleted a comment on {identifier}",
    "issue.document_saved": 'saved the document "{name}" on {identifier}',
    "issue.document_restored": 'restored the document "{name}" on {identifier}',
    "issue.document_deleted": 'deleted the document "{name}" on {identifier}',
    "issue.question_asked": 'asked "{name}" on {identifier}',
    "issue.question_accepted": 'accepted "{name}" on {identifier}',
    "issue.question_rejected": 'declined "{name}" on {identifier}',
    "issue.question_answered": 'answered "{name}" on {identifier}',
    "issue.question_cancelled": 'withdrew the question "{name}" on {identifier}',
    "issue.question_expired": 'ended the question "{name}" on {identifier}',
    "issue.review_submitted": "handed in {identifier}",
    "issue.review_approved": "approved {identifier}",
    "issue.review_changes_requested": "requested changes to {identifier}",
    "issue.review_lapsed": "voided the verdicts and checks on an earlier revision of {identifier}",
    "issue.review_checks_waived": "waived the checks of {identifier}",
    "issue.review_stages_waived": "waived the stages of {identifier}",
    "issue.checks_passed": "saw the checks of {identifier} pass",
    "issue.checks_failed": "saw the checks of {identifier} fail",
    "issue.attachment_added": 'attached "{name}" to {identifier}',
    "issue.attachment_deleted": 'removed "{name}" from {identifier}',
    "issue.work_product_added": 'recorded the result "{name}" on {identifier}',
    "issue.work_product_updated": 'changed the result "{name}" on {identifier}',
    "issue.work_product_deleted": 'removed the result "{name}" from {identifier}',
    "project.workspace_set": "pointed the project {name} at {workspace}",
    "project.workspace_changed": "changed the workspace of {name}",
    "project.workspace_removed": "removed the workspace of {name}",
    "issue.branch_created": "made the branch {branch}",
    "issue.branch_left": "left the branch {branch} behind, as {identifier} was moved",
    "issue.sent_back": "sent {identifier} back: {error}",
    "issue.merge_requested": "asked for approval to merge {identifier} into {into}",
    "issue.merge_approved": "approved merging {identifier}",
    "issue.merge_retried": "tried delivering {identifier} again",
    "issue.merge_declined": "declined to merge {identifier}",
    "issue.merge_conflicted": "found that {identifier} conflicts with {into}",
    "issue.merge_failed": "could not deliver {identifier}: {error}",
    "issue.merged": "merged {identifier} into {into}",
    "issue.nothing_to_merge": "found nothing to merge in {identifier}",
    "issue.branch_pushed": "pushed {branch}",
    "issue.consult_undone": "undid what {name} changed in {identifier} without holding it",
    "issue.snapshot_failed": "could not save the worktree of {identifier}: {error}",
    "issue.worktree_removed": "cleaned up the worktree of {identifier}",
    "issue.worktree_restored": "restored the worktree of {identifier}",
    "service.starting": "started the dev server of {name}",
    "service.running": "saw the dev server of {name} answer",
    "service.stopping": "told the dev server of {name} to stop",
    "service.stopped": "saw the dev server of {name} stop",
    "service.failed": "saw the dev server of {name} fail: {error}",
    "label.created": 'made the label "{name}"',
    "label.updated": 'changed the label "{name}"',
    "label.deleted": 'deleted the label "{name}"',
    "secret.created": "stored the secret {name}",
    "secret.updated": "changed the secret {name}",
    "secret.rotated": "gave a new value to the secret {name}",
    "secret.deleted": "deleted the secret {name}",
    "secret.used": "was handed the secret {name}",
    "model_account.created": "added the model account {name}",
    "model_account.updated": "changed the model account {name}",
    "model_account.deleted": "deleted the model account {name}",
    "plugin.installed": "installed the plugin {name} {version}",
    "plugin.upgraded": "upgraded the plugin {name} to {version}",
    "plugin.configured": "changed the settings of the plugin {name}",
    "plugin.started": "started the plugin {name}",
    "plugin.stopped": "stopped the plugin {name}",
    "plugin.deleted": "removed the plugin {name}",
    "plugin.job_requested": "asked for the job {job} of the plugin {name}",
    "plugin.event_skipped": "had the plugin {name} skip event {seq}",
    "plugin.running": "is running",
    "plugin.crashed": "went down: {error}",
    "plugin.failed": "failed on {on}: {error}",
    "plugin.recovered": "is working again",
    "tool_server.created": "added the tool server {name}",
    "tool_server.updated": "changed the tool server {name}",
    "tool_server.deleted": "deleted the tool server {name}",
    "tool_server.refreshed": "refreshed the tools of {name}",
    "tool_server.refresh_failed": "could not get the tools of {name}",
    "tool_server.tools_accepted": "accepted new tools of {name}",
    "tool_call.requested": "called {name}",
    "tool_call.repeated": "asked again for its call of {name}",
    "tool_call.denied": "was denied the tool {name}",
    "tool_call.started": "sent the call of {name}",
    "tool_call.succeeded": "got the result of {name}",
    "tool_call.failed": "saw the failure of {name}",
    "tool_call.unknown": "does not know the outcome of {name}",
    "tool_call.rejected": "turned down the call of {name}",
    "tool_call.expired": "dropped the undecided call of {name}",
    "tool_call.cancelled": "cancelled the call of {name}",
    "price.removed": "removed the company's price for {name}",
    "master_key.rotated": "replaced the master key",
    "master_key.lost": "started without the master key",
    "master_key.found": "found the master key again",
    "routine.created": 'added the routine "{title}"',
    "routine.updated": 'changed the routine "{title}"',
    "routine.paused": 'paused the routine "{title}"',
    "routine.resumed": 'resumed the routine "{title}"',
    "routine.archived": 'archived the routine "{title}"',
    "routine.deleted": 'deleted the routine "{title}"',
    "routine.trigger_created": 'added a trigger to the routine "{title}"',
    "routine.trigger_updated": 'changed a trigger of the routine "{title}"',
    "routine.trigger_deleted": 'removed a trigger of the routine "{title}"',
    "routine.trigger_secret_rotated": 'replaced the webhook secret of the routine "{title}"',
    "notification_channel.created": "added the channel {name}",
    "notification_channel.updated": "changed the channel {name}",
    "notification_channel.deleted": "deleted the channel {name}",
    "notification_channel.tested": "tested the channel {name}",
    "notification_channel.retried": "sent a message again on the channel {name}",
    "notification_channel.secret_rotated": "replaced the signing secret of the channel {name}",
    "skill.created": "added the skill {name}",
    "skill.imported": "imported the skill {name}",
    "skill.updated": "edited the skill {name}",
    "skill.deleted": "deleted the skill {name}",
    "agent.skills_changed": "changed the skills of {name}",
}

# Changed fields that hold an id, with the word for the field and the kind of thing that it names.
_REFERENCES: dict[str, tuple[str, Noun]] = {
    "reportsTo": ("manager", "agent"),
    "ownerAgentId": ("owner", "agent"),
    "leadAgentId": ("lead", "agent"),
    "reviewerAgentId": ("reviewer", "agent"),
    "projectId": ("project", "project"),
    "ownGoalId": ("goal", "goal"),
    "goalIds": ("goals", "goal"),
    "blockedByIssueIds": ("blockers", "issue"),
}
_WORDS = ("priority", "level", "role")
_ASSIGNEE = ("assigneeAgentId", "assigneeUserId")


def sentence(entry: Json, names: Directory) -> str:
    action, details = entry["action"], entry["details"]
    if entry["entityType"] == "heartbeat_run":
        return _run(entry["entityId"], details)
    if action == "cost.reported":
        return _cost(details, names.name("issue", entry["issueId"]))
    actor = {OWNER_ID: "The board", "system": "Headcount"}.get(entry["actorId"]) or entry["actorName"] or "An agent"
    if entry["actorType"] == "plugin":
        actor = f"The plugin {actor}"
    if action == "request.refused":
        caller = "A caller with no valid token" if entry["actorType"] == "system" else actor
        return f"{caller} was refused {details['route']}: {details['message']}"
    if action == "person.sign_in_failed":
        return f"A wrong password for {details['name'] or 'an unknown account'} came from {details['address']}"
    if action == "person.instance_owner_changed":
        return (
            f"{actor} {'gave' if details['isInstanceOwner'] else 'ended'} {details['name']}'s ownership of the server"
        )
    if action.startswith("budget."):
        return _budget(action, details, actor)
    if entry["entityType"] == "chain":
        return _chain(action, details, actor)
    if entry["entityType"] == "escalation" or action.endswith(".escalated"):
        return _escalation(action, details, actor)
    if action == "account.held":
        return f"The account of {details['name']} is on hold until {moment(details['until'])}"
    return f"{actor} {_deed(entry, names)}"


def _budget(action: str, details: Json, actor: str) -> str:
    name = details.get("budget") or f"monthly budget of {details['name']}"

    def said(field: str) -> str:
        """The oldest entries have amounts only as numbers."""
        return str(details.get(field) or format_dollars(details[f"{field}Micros"]))

    if action.endswith("_threshold_crossed"):
        stopped = "stopped a run" if details.get("windowKind") == "run" else "stopped work"
        return f"The {name} {stopped if 'hard' in action else 'warned'} at {said('observed')} of {said('limit')}"
    if action == "budget.incident_resolved":
        if details["action"] == "override_once":
            more = "one more run" if details["windowKind"] == "run" else f"{details['amount']} more, this once,"
            return f"{actor} allowed {more} under the {name}"
        return f"{actor} chose to {'keep' if details['action'] == 'keep_paused' else 'raise'} the {name}"
    changes = {field: change["to"] for field, change in details.get("changes", {}).items()}
    if action == "budget.policy_removed" or said("amount").partition(" ")[0] in ("0", "$0.00"):
        return f"{actor} removed the {name}"
    if changes.get("isActive") is False:
        return f"{actor} turned off the {name}"
    if changes.keys() == {"hardStopEnabled"}:
        return f"{actor} made the {name} {'stop work' if changes['hardStopEnabled'] else 'only warn'}"
    if changes and not changes.keys() & {"amount", "amountMicros", "isActive"}:
        return f"{actor} changed the rules of the {name}"
    return f"{actor} set the {name} to {said('amount')}"


def _chain(action: str, details: Json, actor: str) -> str:
    work, allowance = f"work that followed from {details['identifier'] or 'a wake'}", details["allowance"]
    if action == "chain.continued":
        return f"{actor} allowed the {work} {counted(allowance, 'run')}"
    if action == "chain.stopped":
        return f"{actor} stopped the {work}"
    used = f"{details['runs']:,} of its {counted(allowance, 'run')} and cost {format_dollars(details['costMicros'])}"
    return f"The {work} has used {used}" + (", so it is held" if action == "chain.held" else "")


def _escalation(action: str, details: Json, actor: str) -> str:
    agent, where = details["name"], f" on {details['identifier']}" if details["identifier"] else ""
    if action == "escalation.retried":
        return f"{actor} had {agent} try again{where}"
    if action == "escalation.resolved":
        return f"{agent}'s escalation{where} is over"
    asked = listed([details["askedAgentName"], "the board" if details["withBoard"] else None])
    return f"{agent} {TROUBLES[details['kind']]}{where}, which goes to {asked}"


def _deed(entry: Json, names: Directory) -> str:
    action, details = entry["action"], entry["details"]
    if action in _DEEDS:
        return _DEEDS[action].format_map(details)
    if action == "routine.fired":
        result = firing_result(details["status"], details["issueIdentifier"], details["error"])
        return f'fired the routine "{details["title"]}": {result}'
    if action == "tool_server.grant_set":
        return f"set {grant_in_words(details)} to {details['access']}"
    if action == "tool_server.grant_removed":
        return f"removed {grant_in_words(details)}"
    if action == "issue.created":
        parent, assignee = names.name("issue", details["parentId"]), _assignee(details, names)
        created = f'created {details["identifier"]} "{details["title"]}"'
        return created + (f" under {parent}" if parent else "") + (f" for {assignee}" if assignee else "")
    if action in ("approval.linked", "approval.unlinked"):
        issue, link = names.name("issue", details["issueId"]), action.partition(".")[2]
        return f'{link} {issue} {"to" if link == "linked" else "from"} the request "{details["title"]}"'
    if action == "agent.updated" and details.get("source") == "rollback":
        return f"rolled back the settings of {details['name']}"
    if action == "price.set":
        rates = f"{format_rate(details['inputMicros'])} in and {format_rate(details['outputMicros'])} out"
        return f"priced {details['name']} at {rates}, for a million tokens"
    if action == "cost.corrected":
        change = details["costMicros"]
        by = f" {'up' if change > 0 else 'down'} by {format_dollars(abs(change))}" if change else ""
        return f"corrected a cost of {details['name']}{by} ({details['model']})"
    subject = details.get("identifier") or details.get("name") or f'"{details.get("title")}"'
    if "changes" in details:
        return listed(_changes(entry, subject, names)) or f"changed {subject}"
    # A newer server has actions that we have no words for.
    return f"recorded: {spoken(action)}"


def grant_in_words(grant: Json) -> str:
    return f"the access of {grant['agentName'] or 'every agent'} to {grant['tool'] or 'all'} of {grant['name']}"


def _changes(entry: Json, subject: str, names: Directory) -> Iterator[str]:
    values = {field: change["to"] for field, change in entry["details"]["changes"].items()}
    if "status" in values:
        yield f"moved {subject} to {spoken(values.pop('status'))}"
    if assignees := {field: values.pop(field) for field in _ASSIGNEE if field in values}:
        yield f"assigned {subject} to {_assignee(assignees, names) or 'nobody'}"
    if "unblockDescriptor" in values and (need := values.pop("unblockDescriptor")):
        yield f'said what {subject} waits for: "{need["action"]}"'
    parent: Noun = "goal" if entry["entityType"] == "goal" else "issue"
    references = _REFERENCES | {"parentId": ("parent", parent)}
    others = list(entry["details"].get("adapterConfigKeys", []))
    for field, value in values.items():
        if field in references:
            word, noun = references[field]
            named = listed(names.name(noun, each) for each in (value if isinstance(value, list) else [value]))
            yield f"set the {word} of {subject} to {named}" if named else f"removed the {word} of {subject}"
        elif field in _WORDS:
            yield f"set the {field} of {subject} to {spoken(value)}"
        elif field != "urlKey":
            others.append(field)
    if others:
        yield f"changed the {listed(map(spoken, others))} of {subject}"


def _assignee(values: Json, names: Directory) -> str | None:
    return (
        names.person_name(values["assigneeUserId"])
        if values.get("assigneeUserId")
        else names.name("agent", values.get("assigneeAgentId"))
    )


def _run(run_id: str, details: Json) -> str:
    agent, status = details["agentName"], details["status"]
    where = f" on {details['identifier']}" if details["identifier"] else ""
    why = wake_reason(details["wakeReason"], details)
    if status == "queued":
        return f"{agent} is queued for a run{where} ({why})"
    if status == "running":
        return f"{agent} started {details['mode']} run {short_id(run_id)}{where} ({why})"
    ending = f"was {status}" if status in ("cancelled", "interrupted") else spoken(status)
    return f"{agent}'s run {short_id(run_id)}{where} {ending}" + (f": {details['error']}" if details["error"] else "")


def _cost(details: Json, issue: str | None) -> str:
    where = f" on {issue}" if issue else ""
    if details["costStatus"] == "unpriced":
        return f"{details['name']} made a call of unknown price to {details['model']}{where}"
    label = "simulated" if details["costStatus"] == "simulated" else details["model"]
    return f"{details['name']} spent {format_dollars(details['costMicros'])}{where} ({label})"
