import shlex

TAGS = ("Artefacts",)
# Another address for the same upload.
UNREACHED = ("POST /companies/{companyId}/issues/{issueId}/attachments",)
# A path is printed whole.
VERBATIM = ("attachment get",)

# Each command, and something that it must say to a person.
COMMANDS = {
    "label create Bug --color aa0000": 'the label "Bug"',
    "label create Chore": "Chore",
    "label update chore --name Upkeep": "Upkeep",
    "label list": "#aa0000",
    "issue create Anvils --label bug": "ACM-2",
    "label add 2 upkeep": "labelled Bug and Upkeep",
    "label remove 2 bug": "labelled Upkeep",
    "issue list --label upkeep": "Anvils",
    "document save 2 plan 'Cast iron' --title 'The plan'": "revision 1",
    "document save 2 plan 'Forge steel' --base 1 -m Stronger": "revision 2",
    "document history 2 plan": "Stronger",
    "document diff 2 plan": "-Cast iron +Forge steel",
    "document restore 2 plan 1": "as revision 3",
    "document show 2 plan -r 2": "Forge steel",
    "document list 2": "The plan",
    "attachment add 2 {folder}/notes.txt": "Attached notes.txt (5 bytes) to ACM-2",
    "attachment list 2": "notes.txt",
    "attachment get 2 notes -o {folder}/copy.txt": "copy.txt",
    "product add 2 'Add anvils' -t pull-request --link https://example.com/1": "Recorded",
    "product update 2 add -s ready-for-review": "ready for review",
    "product list 2": "https://example.com/1",
    "product made-by ACM-1": "made no documents",
    "issue show 2": "Work products",
    "search cast ir": "document plan: Cast iron",
    "product delete 2 add": "Deleted",
    "attachment delete 2 notes": "Deleted",
    "document delete 2 plan": "Deleted",
    "label delete upkeep": "Deleted",
}


async def take_tour(cli, acme, visit, folder):
    (folder / "notes.txt").write_text("Hello")
    agent = await acme.agent("Ada")
    await acme.issue(to=agent)
    await agent.next_run()
    for line, expected in COMMANDS.items():
        await visit([word.format(folder=folder) for word in shlex.split(line)], expected)
