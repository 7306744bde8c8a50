"""Mechanisms that all packages share: jobs, events, database and HTTP helpers."""
