"""HTTP helpers shared by all pages and API routes."""
