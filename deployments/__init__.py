"""Serving a config's schedules. Example configs stand beside the code."""
