from headcount.cli.command import Commands

app = Commands("skill", "Keep the company's library of skills.")
