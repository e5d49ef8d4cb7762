"""What is known about a table before any rule: its segments, their features, and the classes that they form."""
