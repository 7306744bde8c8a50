"""A Django database backend: SQLite, with a pool of connections."""
