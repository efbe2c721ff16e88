"""Headcount: a self-hosted control plane for a company of AI agents."""

__version__ = "0.1.0"
