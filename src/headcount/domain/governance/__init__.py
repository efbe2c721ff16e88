"""Changes to a company or an agent that reach into budgets, runs and issues, and who may make them."""
