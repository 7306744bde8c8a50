"""Request building and response parsing for each kind of source. No database writes."""
