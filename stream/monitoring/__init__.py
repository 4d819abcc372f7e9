"""Metrics, runs, and how many workers the load needs."""
