"""The `Translator`, and all that lies between it and the models: strategies, stages, the cache."""
