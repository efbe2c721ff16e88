from headcount.cli.command import Commands

app = Commands("label", "Label issues.")
