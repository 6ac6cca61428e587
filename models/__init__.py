"""Loaded translators, rankers, mergers, metrics and LLM clients."""
