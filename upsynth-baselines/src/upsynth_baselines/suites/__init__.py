"""The suites of `upsynth bench`. A suite is one benchmark, and has a module or a package here with two names:

- `TASKS`, the classes of task that it gives to rival learners;
- `plan(options, rivals)`, which returns a `Plan`: the trials to run, and a function that sums up their scores.

`datasets` and `pictures` are not suites. They hold what several suites share.
"""
