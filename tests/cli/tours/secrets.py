import shlex

TAGS = ("Secrets", "Instance")
UNREACHED = ()
# It prints a path.
VERBATIM = ("secret master-key show",)
COMMANDS = {
    "secret list": "No secrets",
    "secret create GITHUB_TOKEN --file {file} -d 'For pull requests'": "Created the secret GITHUB_TOKEN",
    "secret create Shared --instance --file {file}": "Created the secret Shared",
    "secret rotate git --file {file}": "now at version 2",
    "agent create Ada --command true --secret GITHUB_TOKEN --secret OLD=git@1": "Created Ada",
    "agent show ada": "OLD (secret GITHUB_TOKEN, version 1)",
    "project create Site --secret KEY=shared --env REGION=eu": "Created the project",
    "project show site": "KEY (secret Shared), REGION",
    "secret show shared": "KEY project Site Acme latest",
    "secret update git --disable": "Updated the secret",
    "secret list --limit 5": "GITHUB_TOKEN disabled 2 2 never",
    "secret list --instance": "Shared active",
    "secret delete git --force": "Deleted the secret",
    "secret history": "gave a new value to the secret GITHUB_TOKEN",
    "secret master-key show": "Fingerprint",
    "secret master-key rotate": "Back up the key file",
    "secret history --instance": "replaced the master key",
}


async def take_tour(cli, acme, visit, folder):
    file = folder / "value.txt"
    file.write_text("a-made-up-value\n")
    for line, expected in COMMANDS.items():
        await visit([word.format(file=file) for word in shlex.split(line)], expected)
