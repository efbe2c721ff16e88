"""The append-only record of every change, which is also the event feed."""
