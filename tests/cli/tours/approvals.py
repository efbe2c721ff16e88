import shlex

TAGS = ("Approvals",)
UNREACHED = ()
VERBATIM = ()

IN_A_RUN = {
    "issue create Cast": "ACM-1",
    "approval request 'Sell to coyotes' --type strategy -d 'By **mail**' --issue 1": "is pending",
    "agent create Intern --command 'sh -c \"echo hi\"' --budget 5 --manager me --env MODE=fast": "the board approves",
    """approval request --type agent --payload '{"changes": {"budgetMonthlyCents": 900}}' -d Busy""": "Change Boss",
}
DECIDING = {
    "issue create Polish --to boss": "ACM-2",
    "inbox": "(then approve, reject or revise)",
    "dashboard": "3 pending",
    "approval list": "strategy pending Boss",
    "approval show hire": "Arguments: -c 'echo hi'",
    "approval approve hire -m Welcome": 'Monthly budget: $5.00 "Hire Intern" is approved.',
    "approval show change": "Busy What approving it does Monthly budget: no limit → $9.00",
    "approval reject change --revision 1": "is rejected",
    "approval link sell 2": 'Linked ACM-2 to "Sell to coyotes"',
    "why 2": "headcount approval show",
    "approval list --issue 2": "Sell to coyotes",
    "approval unlink sell 2": "ACM-2 is not linked",
    "approval comment sell 'Which ones?'": "Commented",
    "approval revise sell -m Narrower": "sent back for revision",
    "approval resubmit sell -d 'By rail'": "as revision 4",
    "approval show sell": "Description By rail",
    "approval cancel sell": "is cancelled",
    "approval list --all --type hire": "approved",
    "company update --no-approve-strategy --approval-days 3": "Updated",
    "company show": "hires and changes to the org chart Requests expire after 3 days",
    "activity": 'linked ACM-2 to the request "Sell to coyotes"',
}
COMMANDS = [*IN_A_RUN, *DECIDING]


async def take_tour(cli, acme, visit, folder):
    boss = await acme.agent("Boss", role="ceo")
    cli.enter(await boss.start())
    for line, expected in IN_A_RUN.items():
        await visit(shlex.split(line), expected)
    cli.leave()
    for line, expected in DECIDING.items():
        await visit(shlex.split(line), expected)
    assert "has changed since you looked" in await cli.refused("approval", "approve", "sell", "--revision", "1")
