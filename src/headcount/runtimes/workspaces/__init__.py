"""Repositories, worktrees, snapshots, merges and diffs, in terms of git alone."""
