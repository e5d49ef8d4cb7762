"""The heuristic search that proposes programs. It makes small changes, and keeps those that save bits."""
