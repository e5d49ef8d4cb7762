"""The route for any finite problem: a 0-1 program on HiGHS."""
