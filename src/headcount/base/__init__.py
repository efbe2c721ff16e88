"""Foundations that know nothing of companies or agents: database, errors, time, money and HTTP conventions."""
