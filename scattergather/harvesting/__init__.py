"""Fetching documents from outside sources."""
