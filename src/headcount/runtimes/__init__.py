"""How agent programs are started, followed and stopped. Knows no database and nothing of the domain."""
