"""Importing files into a collection, with a reported outcome for every record."""
