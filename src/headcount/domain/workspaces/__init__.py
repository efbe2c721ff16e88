"""Where a project's work is done, and each issue's branch."""
