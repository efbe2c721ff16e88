"""Runs on other machines: the dispatcher that a server runs, and the worker. Only these import temporalio."""
