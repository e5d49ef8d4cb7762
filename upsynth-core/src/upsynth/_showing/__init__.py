"""Results as text, JSON and web pages."""
