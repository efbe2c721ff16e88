"""What the board sees first: the summary, and what needs a person."""
