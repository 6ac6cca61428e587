"""Translating data sets, a unit at a time: in this process, on Ray, or in a share of many jobs."""
