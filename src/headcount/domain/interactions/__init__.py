"""Questions for people. On the wire they are interactions."""
