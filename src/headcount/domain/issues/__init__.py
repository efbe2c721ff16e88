"""Issues: the tasks that agents and people work on."""
