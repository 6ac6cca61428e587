"""Rankers, mergers, guards, metrics and trainers, as plain functions and classes."""
