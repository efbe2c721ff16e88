"""Turning replies into words and tables."""
