import shlex

from tests.support.people import PASSWORD, join

TAGS = ("People", "Audit log")
# Forms of the app, which sign a browser in.
UNREACHED = ("POST /auth/session", "POST /auth/invitation", "POST /auth/invitation/accept", "POST /auth/password-reset")
VERBATIM = ("person invite", "person reset-password", "audit export")
COMMANDS = {
    "person invite Grace --role admin --days 2": "/join-company#",
    "person invitations": "Grace admin",
    "person uninvite grace": "Revoked the invitation of Grace",
    "person list": "Ada",
    "issue create Count --assignee ada": "ACM-1",
    "issue list --assignee ada": "Ada",
    "person role ada admin": "Ada now has the role of admin",
    "person instance-owner ada": "Ada owns this server",
    "person instance-owner ada --undo": "does not own",
    "person reset-password ada": "/reset-password#",
    "login {url} --email {email}": "as Ada",
    "whoami": "Ada",
    "account rename Lovelace": "You are now Lovelace",
    "account show": "Lovelace",
    "account create-key Script": "pcp_",
    "account keys": "Script",
    "account revoke-key script": "Revoked",
    "account sessions": "127.0.0.1",
    "account end-session 127.0.0.1": "signed out",
    "account password": "is set",
    "logout": "Logged out",
    "person remove lovelace --yes": "Removed Lovelace",
    "activity": "Lovelace joined as member",
    "audit export --format csv --since 24h --output {folder}/log.csv": "Saved",
    "audit export --instance --output {folder}/log.jsonl": "Saved",
}


async def take_tour(cli, acme, visit, folder):
    ada = await join(acme, "member", "Ada")
    values = {"url": acme.board.http.base_url, "email": ada.email, "folder": folder}
    cli.typed = f"{PASSWORD}\nanother good password\n"
    for line, expected in COMMANDS.items():
        await visit([word.format(**values) for word in shlex.split(line)], expected)
        if line.startswith("login"):
            assert (folder / "a home" / "login.json").stat().st_mode & 0o777 == 0o600
    assert not (folder / "a home" / "login.json").exists()
