"""Prefect's flows, one for each command, and what shows a run in Prefect."""
