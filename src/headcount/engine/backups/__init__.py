"""One archive of the database and the home's files, and the way back from it."""
