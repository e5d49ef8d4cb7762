"""The extended grammar's classifier: it finds a readable rule for each two classes, and labels pictures by it.

A rule (`rules`) is a weighted vote of a few tests. A test is one statement (`statements`), or a comparison of two
programs (`arrangements`, `programs`). `comparing` is the entry point.
"""
