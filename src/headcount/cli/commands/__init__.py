"""One module for each noun, or for a few commands that stand alone. Each has an `app`."""
