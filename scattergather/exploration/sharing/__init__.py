"""Share links, presence, comments and activity in a session."""
