"""Document embeddings, for semantic clustering and search."""
