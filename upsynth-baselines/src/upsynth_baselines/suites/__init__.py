"""A package a suite. Each has `TASKS`, the classes of task that it sets rivals, and `plan(options, rivals)`."""
