"""A plugin cannot keep agents, or another plugin, going for ever."""

from tests.support.plugins import install
from tests.support.waiting import until

SEQUEL = """
@plugin.on_event
def follow(host, event):
    host.create_issue(event.run_id, "One more", assignee_agent_id=event.agent_id)
"""
FINISH = """curl -fsS -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" \
    -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json" -d '{"status": "done"}'"""
ECHO = """
@plugin.on_event
def follow(host, event):
    if event.action == "issue.comment_added":
        host.comment(event.issue_id, "Noted.")
"""


async def test_tasks_made_after_each_run_share_its_chain_and_use_up_its_allowance(acme, board):
    await board.patch(acme.path, runAllowance=3)
    ada = await acme.agent("Ada", script=FINISH)
    await install(acme, SEQUEL, 'events = ["heartbeat.succeeded"]', capabilities=["events", "issues.create"])
    await acme.issue("First", assigneeAgentId=ada.id)

    async def is_held():
        return "chain_spent" in [item["kind"] for item in await acme.inbox()]

    await until(is_held, patience=30)
    runs = [run for run in await board.get(f"{acme.path}/heartbeat-runs") if run["startedAt"]]
    assert len(runs) == 3
    assert len({run["chainId"] for run in runs}) == 1


async def test_two_plugins_answer_each_other_once(acme, board):
    capabilities = ["events", "comments.create"]
    both = [await install(acme, ECHO, 'events = ["issue.*"]', capabilities=capabilities, name=name) for name in "ab"]
    issue = await acme.issue("Talk")
    await board.post(f"/issues/{issue['id']}/comments", body="Hello")

    for plugin in (*both, *both):
        await plugin.when(eventsWaiting=0)
    authors = [each["authorType"] for each in await board.get(f"/issues/{issue['id']}/comments")]
    assert sorted(authors) == ["plugin"] * 4 + ["user"]
