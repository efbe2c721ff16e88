"""The model gateway: a streaming pass-through that makes budgets a ceiling."""
