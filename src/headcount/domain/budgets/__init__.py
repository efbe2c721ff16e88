"""The cost ledger and the budgets that stop spending."""
