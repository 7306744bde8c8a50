"""Stored sessions, steps and clusters, and who may access them."""
