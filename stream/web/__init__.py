"""Metrics, health and lookups over HTTP."""
