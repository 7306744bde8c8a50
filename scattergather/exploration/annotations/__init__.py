"""Tags, notes and read marks."""
