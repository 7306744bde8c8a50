"""Releases of a topic tree, their public pages, and exports."""
