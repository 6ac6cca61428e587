"""Prefect's tasks, the runner that calls them, and Ray's workers."""
