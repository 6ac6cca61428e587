"""A file per stage, each reading through the cache, and the `Job` that they work on."""
