"""The route for any pure Python: it runs the hooks on plain values, and searches programs and inputs together."""
