import shlex

UNREACHED = (
    # Another name for `wakeup`.
    "POST /agents/{agentId}/heartbeat/invoke",
    # Only a browser has a session, `up --demo` has tests of its own, and `issue show` lists the timeline's parts apart.
    *("DELETE /auth/session", "POST /sample-company", "GET /issues/{issueId}/timeline"),
    # These put together, for the app, what commands fetch apart.
    *("GET /companies/{companyId}/attention", "GET /issues/{issueId}/standing"),
    # `doctor` says the same.
    *("GET /instance/confinement", "GET /instance/observability"),
    # `restart` needs a server that is a process of its own.
    *("GET /instance/server", "POST /instance/server/restart"),
    # `watch` never ends, so test_live.py runs it as a process, and there it reads the comments that it quotes.
    "GET /issues/{issueId}/comments/{commentId}",
)
# The document is JSON, and the transcript quotes the test agent's script. A folder is printed whole.
VERBATIM = ("openapi", "run events", "issue take-over")

# Each command, and something that it must say to a person.
SETTING_UP = {
    "health": "is healthy",
    "open --print": "/api/auth/sign-in/",
    "openapi": '"paths"',
    "company create Globex --budget 20 -d Conquer": "GLO-1",
    "company update globex --name 'Globex Corp'": "Updated Globex Corp",
    "company pause glo": "Paused Globex Corp",
    "company resume glo": "is active",
    "company archive glo": "Archived Globex Corp",
    "company use acme": "Now using Acme",
    "company list": "archived",
    "company delete glo --yes": "Deleted Globex Corp",
    "company show": "Make fine anvils",
    "adapter list": "Claude Code",
    "adapter show process": "timeoutSec",
    "adapter test process --command true": "is ready",
    "agent create Temp --command true --manager boss --role qa": "Temp, who reports to Boss",
    "agent update temp --title Tester --max-runs 2 --manager board": "Updated Temp",
    "agent show temp": "Tester",
    "agent permissions temp --grant merge,skills --revoke assign": "assign no assign tasks",
    "agent revisions temp": "May merge others' work: no → yes",
    "agent rollback temp {revision} --before": "May assign tasks: no → yes",
    "agent test temp": "is ready",
    "agent pause temp": "is now paused",
    "agent resume temp": "is now idle",
    "agent keys create temp --name laptop": "pcp_",
    "agent keys list temp": "laptop",
    "agent keys revoke temp laptop": "Revoked",
    "agent sessions list temp": "No sessions",
    "agent sessions reset temp --issue none": "no session to reset",
    "agent delete temp": "Deleted Temp",
    "goal create 'Sell anvils' --owner boss": "company goal",
    "goal create 'Find coyotes' --parent sell": "team goal",
    "goal create Spare": "Spare",
    "goal update spare --parent find --level task": "Updated",
    "goal show spare": "Sell anvils",
    "goal list": "   └─ Spare",
    "goal delete spare": "Deleted",
    "goal tree": "└─ Find coyotes",
    "project create Forge --goal find --lead boss": "Forge",
    "project create Spare": "Spare",
    "project update forge --status 'in progress' --target 2031-06-01 --goal find --goal sell": "Updated",
    "project show forge": "2031-06-01",
    "agent permissions boss --project forge --project spare": "Projects: Forge and Spare",
    "agent permissions boss --project all": "Projects: all",
    "project delete spare": "Deleted",
    "project list": "0 of 0",
    "issue create 'Cast an anvil' --project forge --to boss -p high": "ACM-1: ",
    "issue create 'Buy iron' --parent ACM-1": "ACM-2: backlog, assigned to nobody",
    "issue create Spare": "ACM-3",
}

IN_A_RUN = {
    "whoami": "Boss (CEO)",
    "inbox": "1 subtask",
    "issue context ACM-1": "which serves: Sell anvils",
    "agent create Intern --command true": "when the board approves",
    "issue checkout 2": "ACM-2: in progress, assigned to Boss",
    "issue release 2": "ACM-2: todo, assigned to nobody",
    "cost report 0.90 --provider acme --model anvil-1 --input-tokens 1200": "Recorded $0.90 for Boss",
}

AFTERWARDS = {
    "inbox": "Hire Intern",
    "agent approve intern": "is now idle",
    "org": "ACM-1",
    "issue assign 3 board": "todo, assigned to the board",
    "issue block 3 --by 2": "blocked, assigned to the board, waiting for ACM-2",
    "issue show 2": "Blocks",
    "issue unblock 3": "ACM-3: todo",
    "issue update 3 --status cancelled --parent 1 --goal sell -m 'Not needed'": "cancelled",
    "issue reopen 3": "ACM-3: todo",
    "issue comment 3 'On second thought'": "Commented on ACM-3",
    "issue comments 3": "On second thought",
    "issue delete-comment 3 {comment}": "Deleted",
    "issue delete 3": "Deleted ACM-3",
    "issue list --open": "in progress",
    "issue show ACM-1": "$0.90 in 1 run",
    "run list --live": "running",
    "run show ACM-1": "1,200 in",
    "run events ACM-1": "Started a work run: assigned",
    "run log ACM-1": "",
    "run cancel ACM-1": "issue unblock ACM-1",
    "run list": "cancelled",
    "issue take-over ACM-1": "Took ACM-1 over from Boss",
    "agent wake intern --reason Hello": "Woke Intern",
    "agent terminate intern": "is now terminated",
    "agent list": "$0.90",
    "cost summary": "$0.90 (no limit)",
    "cost by project": "Forge",
    "cost by goal": "Find coyotes",
    "cost by issue": "ACM-2 Buy iron",
    "cost by run": "Boss",
    "cost events --issue 2": "$0.90",
    "budget set 100": "Acme is now $100.00",
    "budget set 1 --agent boss": "Boss is now $1.00",
    "budget show": "90%",
    "budget resolve --agent boss --raise-to 2": "is now $2.00",
    "budget set 0.50 --agent boss --warn-at 50": "Its work is stopped",
    "price set qwen --input 0.075 --output 1.2": "$0.075 in and $1.20 out",
    "price list": "qwen any $0.075 $1.20 $0.075 $0.075",
    "price remove qwen": "Removed the company's price",
    "doctor": "0 failures",
    "dashboard": "$0.90 of $100.00",
    "activity --issue 1": "Boss checked out ACM-1",
    "activity --limit 1000": "set the goal of ACM-3 to Sell anvils",
    "cost correct {entry} --input-tokens 1300 -m Recounted": "by $0.00",
}

COMMANDS = [*SETTING_UP, *IN_A_RUN, *AFTERWARDS]


async def take_tour(cli, acme, visit, folder):
    boss = await acme.agent("Boss", role="ceo")
    for line, expected in SETTING_UP.items():
        if "{revision}" in line:
            line = line.format(revision=(await cli.json("agent", "revisions", "temp"))[0]["id"][:8])
        await visit(shlex.split(line), expected)
    cli.enter(await boss.next_run())
    for line, expected in IN_A_RUN.items():
        await visit(shlex.split(line), expected)
    cli.leave()
    for line, expected in AFTERWARDS.items():
        if "{comment}" in line:
            line = line.format(comment=(await acme.board.get("/issues/ACM-3/comments"))[0]["id"][:8])
        if "{entry}" in line:
            line = line.format(entry=(await acme.board.get(f"{acme.path}/cost-events"))[0]["id"][:8])
        await visit(shlex.split(line), expected)
