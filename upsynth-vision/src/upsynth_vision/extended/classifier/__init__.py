"""The extended grammar's classifier: it finds a rule for each two classes, and labels pictures by it."""
