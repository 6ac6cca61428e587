"""How work is run: the run, the cache, runners, Ray, Prefect and progress."""
