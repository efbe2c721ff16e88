from headcount.cli.command import Commands

app = Commands("secret", "Keep keys and passwords for agents.")
