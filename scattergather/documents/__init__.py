"""Collections, their documents and their indexes."""
