"""Checks the installation, and the promises against the live data. It changes nothing."""
