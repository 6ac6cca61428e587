"""Mergers that run in this process: each makes one translation of several candidates."""
