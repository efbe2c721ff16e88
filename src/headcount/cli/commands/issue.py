from headcount.cli.command import Commands
from headcount.cli.commands import issue_changes, issue_comments, issue_trouble, issue_views

app = Commands("issue", "Create, assign, discuss and follow tasks.")
for part in (issue_views, issue_changes, issue_trouble, issue_comments):
    app.add_typer(part.app)
