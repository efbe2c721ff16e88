"""What work must pass before it is done: the stages of an execution policy, and checks."""
