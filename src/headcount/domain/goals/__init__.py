"""The tree of goals that work traces back to."""
