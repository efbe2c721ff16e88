"""Who belongs to a company, in which role, and how they are invited."""
