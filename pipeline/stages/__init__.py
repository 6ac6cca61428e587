"""A file per stage, each reading through the cache, and the `Plan` that they work on."""
