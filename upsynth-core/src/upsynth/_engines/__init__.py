"""The engines. Solver objects never leave this folder."""
