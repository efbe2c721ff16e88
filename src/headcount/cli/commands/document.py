from headcount.cli.command import Commands

app = Commands("document", "Read and write an issue's documents.")
