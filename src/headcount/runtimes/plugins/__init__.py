"""A plugin's code on this machine: reading it, unpacking it, and running its adapter. None of it is imported."""
