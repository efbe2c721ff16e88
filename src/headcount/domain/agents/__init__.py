"""Agents and the org chart."""
