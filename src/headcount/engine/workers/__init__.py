"""The server's side of runs on other machines. All that it knows of one is in the database."""
