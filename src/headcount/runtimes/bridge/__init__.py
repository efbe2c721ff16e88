"""For a runtime that no command line can drive: a small program of ours does, under the run's supervisor."""
