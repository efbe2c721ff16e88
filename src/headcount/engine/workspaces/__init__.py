"""Keeps branches, worktrees and dev servers in line with the tables."""
