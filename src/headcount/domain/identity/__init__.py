"""Tokens and sessions, and who holds them."""
