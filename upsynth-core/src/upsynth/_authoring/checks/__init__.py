"""`upsynth check`: tests a domain against the hooks' contracts."""
