"""What a domain is written in: holes, grammars, input spaces and programs."""
