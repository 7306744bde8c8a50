"""Names, scope notes and summaries that a language model suggests. Off unless an owner consents."""
