"""The route for programs that are sequences of steps."""
