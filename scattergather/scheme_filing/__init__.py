"""Previewing and applying the filing of unfiled documents under a tree's existing headings."""
