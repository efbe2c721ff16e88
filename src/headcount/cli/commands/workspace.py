from headcount.cli.command import Commands

app = Commands("workspace", "Give a project a folder or a repository.")
