"""From the hooks to terms, for every route that solves terms."""
