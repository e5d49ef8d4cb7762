"""pytest puts this folder on the path, so the tests of every layer can import the domains in it."""
