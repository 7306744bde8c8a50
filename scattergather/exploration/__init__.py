"""Sessions, and everything that users do in them."""
