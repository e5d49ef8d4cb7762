"""Splits a search into jobs, and runs them on workers.

| Module | Runs in | Job |
|---|---|---|
| `waves`, `campaigns` | the calling process | decide which jobs to run next for one data set |
| `dispatching` | the calling process | the event loop, which submits jobs and receives their messages |
| `findings`, `alternatives` | the calling process | keep what the jobs have reported |
| `workers`, `processes`, `cluster` | the calling process | the three kinds of worker; `starting` chooses one |
| `entry`, `solving`, `isolation` | a worker | run one job |
"""
