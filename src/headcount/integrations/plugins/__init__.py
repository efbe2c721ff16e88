"""Keeps each plugin's process going, and carries events, jobs and calls between it and the use cases."""
