"""The `headcount` command."""
