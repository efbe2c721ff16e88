"""The conventions that every route follows: how it is declared, what it accepts and what it answers."""
