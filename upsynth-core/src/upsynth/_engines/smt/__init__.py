"""The route for numbers and open strings, on Z3."""
