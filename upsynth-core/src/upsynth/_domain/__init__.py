"""Domains: their hooks, how they are loaded, and which one is at fault."""
