"""A PostgreSQL that lives and dies with the server, for those who bring no DATABASE_URL."""
