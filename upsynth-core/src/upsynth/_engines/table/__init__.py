"""The route for finite programs whose inputs can be listed."""
