"""The graphics language: its statements, what they draw, and how they are printed."""
