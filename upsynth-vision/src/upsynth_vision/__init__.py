"""Learn a visual concept from a few pictures."""
