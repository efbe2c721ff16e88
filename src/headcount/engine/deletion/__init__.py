"""Deleting a company: its processes, its rows, and then its files."""
