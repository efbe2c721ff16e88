from headcount.cli.command import Commands

app = Commands("attachment", "Attach files to issues.")
