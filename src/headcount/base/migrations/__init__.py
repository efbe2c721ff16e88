"""The schema, as numbered SQL files. A released file is never edited: a change is a new file."""
