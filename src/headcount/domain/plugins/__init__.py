"""Packages that add to a company from a process of their own, within the capabilities that they were granted."""
