"""The providers' formats, for the scripted model server.

Each has `path` (a pattern), `parse`, `error`, `whole`, `stream` (its events) and `served` (the tokens it can report).
"""
