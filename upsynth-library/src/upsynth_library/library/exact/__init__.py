"""Library learning for exact drawings, in which a part matches however it is moved, turned or scaled."""
