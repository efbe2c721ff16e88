"""Wakes, the runs that they queue, and the locks that runs hold."""
