"""Finding a server, calling it, and turning names into its ids."""
