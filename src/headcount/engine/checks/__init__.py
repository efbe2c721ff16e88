"""Proof of done: Headcount itself runs a submission's checks."""
