"""One small process per run that outlives the server and owns the run's process tree.

`launcher` and `follower` are the server's side. The other modules run in the supervisor, which has only the standard
library and loads this folder as a top-level package, so they import each other relatively.
"""
