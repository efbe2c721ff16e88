"""Companies: the unit of isolation."""
