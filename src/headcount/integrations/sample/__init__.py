"""The sample company, whose agents are scripts."""
