from headcount.cli.command import Commands

app = Commands("product", "Record what work produced: links, pull requests, previews.")
