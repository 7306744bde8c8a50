"""The Idempotency-Key header."""
