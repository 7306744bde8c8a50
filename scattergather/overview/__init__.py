"""The home page and the overview page of a collection."""
