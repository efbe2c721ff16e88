"""Requests for the board's approval. What each kind does when it is approved is in `governance`."""
