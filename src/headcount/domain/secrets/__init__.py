"""Values that are written once, encrypted, and handed only to the runs they are bound to."""
